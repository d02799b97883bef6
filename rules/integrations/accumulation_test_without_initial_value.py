from collections.abc import Iterator

from tl_lint.readers.host.arguments import uninitialised_accumulations
from tl_lint.readers.program import program_of
from tl_lint.readers.tile_api.npu_tests import CheckoutTest, checkout_tests

from .._rule import Report, Rule, Severity
from ._trees import TILE_TEST, pair


def check(file: CheckoutTest) -> Iterator[Report]:
    program = program_of(file.document)
    for argument, allocation, addition in uninitialised_accumulations(program) if program else ():
        message = (
            f"The kernel adds into `{argument.parameter.name}`, which this leaves uninitialised. Use `torch.zeros`."
        )
        yield Report(allocation.site, message, related=((addition, "the kernel adds here"),))


BAD, GOOD = pair(TILE_TEST, 'total = torch.zeros(64, device="npu")', 'total = torch.empty(64, device="npu")')

RULE = Rule(
    code="TL955",
    name="accumulation-test-without-initial-value",
    severity=Severity.WARNING,
    summary="A test of an accumulating operation does not initialise its target",
    reason="""
    `T.tile.atomic_add` adds to what is there. Fresh device memory is often zero, so a test that passes it a
    `torch.empty` tensor passes alone and fails after other tests. The finding is at the allocation. TL555 reports
    the launch, in any file.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checkout_tests,
    check=check,
)
