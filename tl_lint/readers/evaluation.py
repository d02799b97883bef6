"""The evaluator, with the models of TileLang and PyTorch plugged in."""

from tl_lint.base.workspace import Document
from tl_lint.python.interpreter import Interpreter
from tl_lint.python.machine import Machine
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.readers.torch.model import Torch


def new_machine(document: Document) -> Machine:
    machine = Interpreter(document)
    Torch(machine)
    Dsl(machine)
    return machine
