from collections.abc import Iterator

from tl_lint.readers.tile_api.functions import TileApi, front_ends

from .._rule import Report, Rule, Severity
from ._trees import FRONT_END, TILE_TEST, pair


def check(api: TileApi) -> Iterator[Report]:
    for function in api.functions:
        if not function.is_deprecated and function.name not in api.checkout.tested:
            yield Report(
                function.place, f"No test uses `T.tile.{function.name}`. Add a case under `testing/python/language`."
            )


BAD, GOOD = pair(
    TILE_TEST,
    "        T.tile.exp(part, part)\n        T.tile.relu(part, part)",
    "        T.tile.exp(part, part)",
    checked=FRONT_END,
)

RULE = Rule(
    code="TL953",
    name="untested-tile-function",
    severity=Severity.ADVICE,
    summary="No test uses a `T.tile.*` function",
    reason="""
    CI runs `testing/python`. Add a case to the narrowest file there that fits, such as the element-wise tests,
    before making a new one. Deprecated functions are not reported.
    """,
    bad=BAD,
    good=GOOD,
    subjects=front_ends,
    check=check,
)
