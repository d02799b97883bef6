"""`T.vmi.*`: instructions on vectors of any length, for the target `pto`."""

from tl_lint.targets.mainline.simd import BINARY, ESTIMATED, MIXES, UNARY, WITH_SCALAR, instruction
from tl_lint.targets.operations import OpSpec


def _spec(name: str, text: str, summary: str, computes: str | None = MIXES, returns: str = "same") -> OpSpec:
    spec = instruction(f"vmi.{name}", text, summary, computes, returns)
    return spec._replace(signature=spec.signature._replace(takes_any_keyword=True))  # such as `pmode` and `loc`


_STRIDES = "stride=None block_stride=None group=None"

OPERATIONS = (
    _spec("vload", f"source:r offset=None * size {_STRIDES}", "Loads a vector from UB", "copy"),
    _spec("vstore", f"values:r destination:w offset=None mask=None * {_STRIDES}", "Stores a vector in UB", "copy", ""),
    _spec("vgather", "source:r offsets:r mask", "Loads `source[offsets]` into each lane", returns="other"),
    _spec("vscatter", "value:r destination:w offsets:r mask", "Stores each lane at its offset", None, ""),
    *(_spec(name, "src0:r src1:r mask=None", *entry) for name, entry in BINARY.items()),
    *(_spec(name, "src:r scalar:r mask=None", *entry) for name, entry in WITH_SCALAR.items()),
    *(_spec(name, "src:r mask=None", *entry) for name, entry in (UNARY | ESTIMATED).items()),
    _spec("vdiv", "lhs:r rhs:r mask=None", "lhs / rhs", "/"),
    _spec("vexpdif", "x:r max_value:r mask", "exp(x - max_value)", returns="other"),
    _spec("vaxpy", "x:r acc:r alpha:r mask", "acc + x * alpha"),
    _spec("vmula", "acc:r lhs:r rhs:r mask", "acc + lhs * rhs", "+*"),
    _spec("vmull", "a:r b:r mask", "The low and the high words of a * b", returns="same same"),
    _spec("vlrelu", "x:r slope:r mask", "x, or slope * x where it is negative", "leaky_relu"),
    _spec("vprelu", "x:r alpha:r mask", "x, or alpha * x where it is negative", "leaky_relu"),
    _spec("vdhist", "acc:r source:r mask", "`acc`, plus the count of the bytes of each value"),
    _spec("vchist", "acc:r source:r mask", "`acc`, plus the count of the bytes up to each value"),
    _spec("vbrc", "value:r * size", "A value in every lane", returns="other"),
    _spec("vci", "base:r * size", "Counts up or down from `base`", returns="other"),
    _spec("vcvt", "source:r to_dtype=None mask=None", "Converts to another dtype", returns="to_dtype"),
    _spec("vinterpret_cast", "source:r to_dtype=None", "The same bits as another dtype", returns="other"),
    _spec("vcadd", "source:r mask", "The sum of the lanes", returns="other"),
    _spec("vcmax", "source:r mask", "The maximum of the lanes", returns="other"),
    _spec("vcmin", "source:r mask", "The minimum of the lanes", returns="other"),
    _spec("vsel", "mask true_value:r false_value:r", "One of two values in each lane"),
    _spec("vselr", "source:r index:r", "`source[index]` in each lane", returns="other"),
    _spec("vintlv", "lhs:r rhs:r mask", "Interleaves two vectors", returns="same same"),
    _spec("vdintlv", "lhs:r rhs:r mask", "The even and the odd lanes of two vectors", returns="same same"),
    _spec("vunzip", "source:r to_dtype=None", "The low and the high half of each lane", returns="other other"),
    _spec("vzip", "low:r high:r to_dtype=None", "Joins the halves of each lane", returns="other"),
    _spec("vcmp", "lhs:r rhs:r seed:r cmp", "Compares two vectors", returns="mask"),
    _spec("vcmps", "source:r scalar:r seed:r cmp", "Compares a vector with a scalar", returns="mask"),
    _spec("create_mask", "active_lanes * size group=None", "A mask of the first lanes", returns="mask"),
)
