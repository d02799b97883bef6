"""What each wrapper does to its tensors, one operation at a time."""

import ast
from collections import defaultdict
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.python.trace import Activation
from tl_lint.readers.host.model import host_of
from tl_lint.readers.host.places import spelling
from tl_lint.readers.program import Program
from tl_lint.readers.torch.records import Effect, Launch, Operation
from tl_lint.readers.torch.strides import Shape


class Row(NamedTuple):
    """None is unknown. An operation that makes a tensor from nothing has `has_input` False.

    `copies` is whether elements are moved or computed. `device` is "npu", "cpu" or "unknown".
    """

    site: Site
    operation: str
    effect: Effect
    device: str
    has_input: bool
    shape_in: Shape | None
    strides_in: Shape | None
    shape_out: Shape | None
    strides_out: Shape | None
    shares_storage: bool | None
    copies: bool | None


class WrapperAudit(NamedTuple):
    """One call of a wrapper. It is `generic` when nothing calls it, and its arguments are assumed contiguous."""

    name: str
    site: Site
    call_site: Site | None
    generic: bool
    launches: list[Launch]
    rows: list[Row]

    @property
    def passes(self) -> bool | None:
        """Whether it leaves the elements of NPU tensors alone. None if some operation is not known to."""
        at_stake = [row for row in self.rows if row.device != "cpu" and row.effect is not Effect.TRANSFER]
        if any(row.copies and row.device == "npu" for row in at_stake):
            return False
        return True if all(row.copies is False for row in at_stake) else None


def wrapper_audits(program: Program) -> list[WrapperAudit]:
    """For each call of this file's wrappers, in order. Calls that differ in nothing that is shown count once."""
    host = host_of(program)
    wrappers = [each for each in host.roles.wrappers if each.source is program.source]
    operations: dict[Activation, list[Operation]] = defaultdict(list)
    for operation in host.tensors.operations:
        if operation.effect is not Effect.LAUNCH and host.roles.wrapper_of(operation.activation):
            for caller in operation.activation.stack():
                operations[caller].append(operation)
    called = {each.function.node for each in wrappers if each.function and not each.generic}
    audits: dict[tuple[ast.AST, object, object], WrapperAudit] = {}
    for wrapper in wrappers:
        function = wrapper.function
        if function is None or (wrapper.generic and function.node in called):
            continue
        rows = list(dict.fromkeys(map(_row, operations[wrapper])))
        launches = [each for each in host.tensors.launches if wrapper in each.activation.stack()]
        call_site = wrapper.call_site if wrapper.call_site and isinstance(wrapper.call_site.node, ast.Call) else None
        audit = WrapperAudit(function.name, function.site, call_site, wrapper.generic, launches, rows)
        audits.setdefault((function.node, tuple(rows), frozenset(each.kernel for each in launches)), audit)
    return list(audits.values())


def _row(operation: Operation) -> Row:
    source = operation.inputs[0] if operation.inputs else None
    result = operation.result
    shares = source is not None and source.storage is result.storage
    depends_on_caller = operation.effect is Effect.RESHAPE and result.assumed
    copies = None if depends_on_caller else operation.copies
    return Row(
        site=operation.site,
        operation=spelling(operation.site),
        effect=operation.effect,
        device=repr(operation.device),
        has_input=source is not None,
        shape_in=source.shape if source else None,
        strides_in=source.strides if source else None,
        shape_out=result.shape,
        strides_out=result.strides,
        shares_storage=None if copies is None else shares,
        copies=copies,
    )
