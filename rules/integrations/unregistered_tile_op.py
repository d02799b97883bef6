from collections.abc import Iterator

from tl_lint.readers.tile_api.functions import TileApi, tile_apis

from .._rule import Report, Rule, Severity
from ._trees import CHECKOUT, REGISTRY, pair


def check(api: TileApi) -> Iterator[Report]:
    registered = {op: each.place for op, each in api.checkout.registrations.items()}
    if api.checkout.document.is_python:
        for function in api.functions:
            if missing := [op for op in function.ops if api.checkout.lacks_registration(op)]:
                names, lines = zip(*((f"`tl.{op}`", f"`TIR_DEFINE_TL_BUILTIN({op})`") for op in missing), strict=True)
                message = (
                    f"`T.tile.{function.name}` can emit {', '.join(names)}, which is not registered. "
                    f"Add {', '.join(lines)} to `src/op/ascend.cc`."
                )
                yield Report(function.place, message, related=tuple((function.ops[op], "named here") for op in missing))
    elif api.checkout.document.path.name == "ascend.cc":
        for gap in api.gaps(api.checkout.lacks_registration, registered):
            needs = ", ".join(
                f"`TIR_DEFINE_TL_BUILTIN({op})` for `T.tile.{function.name}`" for function, op in gap.missing
            )
            related = tuple((function.place, f"emits `tl.{op}`") for function, op in gap.missing)
            yield Report(gap.place, f"Python emits an op that is not registered. Add {needs}.", related=related)


BAD, GOOD = pair(REGISTRY, CHECKOUT[REGISTRY], "TIR_DEFINE_TL_BUILTIN(ascend_exp);\n")

RULE = Rule(
    code="TL950",
    name="unregistered-tile-op",
    severity=Severity.WARNING,
    summary="A `T.tile.*` function emits an op that C++ does not register",
    reason="""
    `Op.get` raises for a name that no `TIR_DEFINE_TL_BUILTIN` or `TIR_REGISTER_TL_OP` in `src/op` has registered.
    Names are followed through helpers and f-strings, on every branch, so the scalar form of an operation is checked
    too. The finding appears in `src/op/ascend.cc` and at the Python function, since a commit may hold either alone.
    """,
    bad=BAD,
    good=GOOD,
    subjects=tile_apis,
    check=check,
)
