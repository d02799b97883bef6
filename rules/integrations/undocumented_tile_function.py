from collections.abc import Iterator

from tl_lint.readers.tile_api.functions import TileApi, front_ends

from .._rule import Report, Rule, Severity
from ._trees import CHECKOUT, FRONT_END, GUIDE, pair


def check(api: TileApi) -> Iterator[Report]:
    for function in api.functions:
        if not function.is_deprecated and function.name not in api.checkout.documented:
            message = f"`T.tile.{function.name}` is not documented. Add it to `docs/language_ref/tilelibrary.md`."
            yield Report(function.place, message)


BAD, GOOD = pair(GUIDE, CHECKOUT[GUIDE], "- `T.tile.exp(dst, src)`\n", checked=FRONT_END)

RULE = Rule(
    code="TL952",
    name="undocumented-tile-function",
    severity=Severity.ADVICE,
    summary="A `T.tile.*` function is in none of the docs",
    reason="""
    Users and agents find the API in `docs/` and in the `tilelang-api-best-practices` skill. A mention of
    `tile.<name>` in either counts. Deprecated functions are not reported.
    """,
    bad=BAD,
    good=GOOD,
    subjects=front_ends,
    check=check,
)
