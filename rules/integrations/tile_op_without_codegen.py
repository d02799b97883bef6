from collections.abc import Iterator

from tl_lint.readers.tile_api.functions import TileApi, tile_apis

from .._rule import Report, Rule, Severity
from ._trees import GENERATOR, pair


def check(api: TileApi) -> Iterator[Report]:
    generated, registered = api.checkout.generated, api.checkout.registrations
    if generated is None:
        return
    missing = {op for _, op in api.emitted() if op in registered and not registered[op].lowers_itself} - set(generated)
    if api.checkout.document.is_python:
        for function in api.functions:
            if names := ", ".join(f"`tl.{op}`" for op in function.ops if op in missing):
                message = (
                    f"`T.tile.{function.name}` can emit {names}, for which no code is generated. "
                    "Handle it in `src/target/codegen_ascend.cc`."
                )
                yield Report(function.place, message)
    elif api.checkout.document.path.name == "codegen_ascend.cc":
        for gap in api.gaps(missing.__contains__, generated):
            needs = ", ".join(f"`tl::{op}()` for `T.tile.{function.name}`" for function, op in gap.missing)
            related = tuple((function.place, f"emits `tl.{op}`") for function, op in gap.missing)
            yield Report(
                gap.place, f"Python emits an op for which no code is generated. Handle {needs}.", related=related
            )


BAD, GOOD = pair(
    GENERATOR,
    '  if (op->op.same_as(tl::ascend_relu())) UnaryVecOpCodegen(op, "AscendC::Relu");',
    "  // nothing for tl::ascend_relu()",
)

RULE = Rule(
    code="TL951",
    name="tile-op-without-codegen",
    severity=Severity.WARNING,
    summary="A `T.tile.*` op has no Ascend C code generation",
    reason="""
    A registered op still needs a branch in `src/target/codegen_ascend.cc`, or every kernel that uses it fails to
    compile. An operator class (`TIR_REGISTER_TL_OP`) lowers itself and needs none. The PTO back end is optional,
    and is not checked. The finding appears in the generator and at the Python function.
    """,
    bad=BAD,
    good=GOOD,
    subjects=tile_apis,
    check=check,
)
