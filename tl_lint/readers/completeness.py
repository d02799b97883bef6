"""What the models could not see of a file, so that a rule's silence there is not taken for a clean result."""

from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.ir.kernel import unknowns
from tl_lint.ir.scalars import Reason, Unknown
from tl_lint.python.trace import Cutoff, Dropped
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.program import Program, program_of
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.readers.torch.records import Launch
from tl_lint.targets.toolchain import FORK_AND_950


class Blindness(NamedTuple):
    """What is unknown of one specialisation."""

    kernel: TracedKernel
    sizes: list[Unknown]  # and dtypes, that come from outside
    code: list[Unknown]
    options: bool  # whether its back end or pass configs are
    dialect: bool  # whether most rules do not hold for it


class Completeness(NamedTuple):
    blind: list[Blindness]
    cutoffs: list[Cutoff]
    launches: list[Launch]  # whose arguments cannot be paired with parameters
    full: int  # kernels that the file defines
    partial: int


def completeness(document: Document) -> Completeness:
    program = program_of(document)
    if program is None:
        damaged = [bool(each.damage) for each in document.model(generated_kernels)]
        return Completeness([], [], [], damaged.count(False), damaged.count(True))
    called = {each.site.node for each in program.kernels if not each.specialisation.generic}
    # An unspecialised kernel beside called ones only adds branches that no call takes.
    used = [each for each in program.kernels if not (each.specialisation.generic and each.site.node in called)]
    blind = [each for each in map(_blindness, used) if any(each[1:])]
    cutoffs = [each for each in program.cutoffs if each.kind is not Dropped.TRACE]  # which the kernel itself shows
    own = {each.site.node for each in used if each.site.source is document.source}
    partial = own if cutoffs or document.files_unusable else own & {each.kernel.site.node for each in blind}
    return Completeness(blind, cutoffs, _unpaired_launches(program), len(own - partial), len(partial))


def is_fully_read(document: Document) -> bool:
    seen = document.model(completeness)
    return not (seen.blind or seen.cutoffs or seen.partial or document.files_unusable)


def _blindness(kernel: TracedKernel) -> Blindness:
    """A scalar operand from outside, such as a scale, hides nothing from any rule."""
    toolchain, found = kernel.toolchain, unknowns(kernel, operands=False)
    code = [each for each in found if each in kernel.gaps or each.reason is not Reason.OUTSIDE]
    lacks_options = kernel.passes is None or None in (toolchain.target, toolchain.platform)
    return Blindness(
        kernel, [each for each in found if each not in code], code, lacks_options, not FORK_AND_950.include(toolchain)
    )


def _unpaired_launches(program: Program) -> list[Launch]:
    """A function that the program calls is judged by those calls, and not by its run with unknown arguments."""
    launches = [each for each in program.tensors.launches if each.site.source is program.source]
    paired: set[Site] = {each.site for each in launches if not each.has_spread}
    return [each for each in launches if each.site not in paired]
