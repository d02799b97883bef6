"""`T.simd.*`: instructions on registers of 256 bytes, and on masks with a bit for each byte."""

from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind, OpSpec, signature

REGISTER_BYTES = 256
MIXES = "select"  # what `computes` says of an operation whose lanes do not each come from their own


def instruction(name: str, text: str, summary: str, computes: str | None = MIXES, returns: str = "same") -> OpSpec:
    """`name` starts with its module."""
    source = f"tilelang/ascend/language/{name.partition('.')[0]}.py"
    spec = OpSpec(name, summary, signature(text), OpKind.TILE, source, core=Core.VECTOR, pipe="v")
    return spec._replace(computes=computes, returns=tuple(returns.split()))


def _spec(name: str, text: str, summary: str, computes: str | None = MIXES, returns: str = "same") -> OpSpec:
    return instruction(f"simd.{name}", text, summary, computes, returns)


# By name: what each lane gets, and the function that data flow knows it as.
BINARY = {
    "vadd": ("src0 + src1", "+"),
    "vsub": ("src0 - src1", "-"),
    "vmul": ("src0 * src1", "*"),
    "vmax": ("max(src0, src1)", "max"),
    "vmin": ("min(src0, src1)", "min"),
    "vand": ("src0 & src1", MIXES),
    "vor": ("src0 | src1", MIXES),
    "vxor": ("src0 ^ src1", "^"),
    "vshl": ("src0 << src1", "<<"),
    "vshr": ("src0 >> src1", ">>"),
}
WITH_SCALAR = {
    "vadds": ("src + scalar", "+"),
    "vmuls": ("src * scalar", "*"),
    "vmaxs": ("max(src, scalar)", "max"),
    "vmins": ("min(src, scalar)", "min"),
    "vshls": ("src << scalar", "<<"),
    "vshrs": ("src >> scalar", ">>"),
}
UNARY = {"vabs": ("|src|", "abs"), "vneg": ("-src", "neg"), "vrelu": ("max(src, 0)", "relu"), "vnot": ("~src", "~")}
ESTIMATED = {"vexp": ("exp(src)", "exp"), "vln": ("ln(src)", "log"), "vsqrt": ("sqrt(src)", "sqrt")}

_MASKED = "mask=None mode=MODE_ZEROING"
_TWO = "src0:r src1:r"
_FOLDS = {"add": "sum", "max": "maximum", "min": "minimum"}

OPERATIONS = (
    _spec("vld", "addr:r dist=NORM * post_inc=None", "Loads a register from UB", "copy"),
    _spec("vld2", "addr:r dist=DINTLV_B16 off=None", "Loads the even and the odd elements", returns="same same"),
    _spec("pld", "addr:r dist=NORM", "Loads a mask from UB", returns="mask"),
    _spec("vgather2", "base:r index:r mask=None", "Loads `base[index]` into each lane"),
    _spec("vgatherb", "base:r index:r mask=None", "Loads a block of 32 bytes for each offset"),
    _spec("vsts", "addr:w src:r mask=None dist=NORM_B32 extent=None", "Stores a register in UB", "copy", ""),
    _spec("vst2", f"addr:w {_TWO}", "Stores two registers, interleaved", returns=""),
    _spec("pst", "addr:w src:r dist=NORM", "Stores a mask in UB", returns=""),
    _spec("vsstb", "src:r base:w stride mask=None update=False", "Stores blocks of 32 bytes with a stride", None, ""),
    _spec("vscatter", "src:r base:w index:r mask=None", "Stores each lane at `base[index]`", None, ""),
    *(_spec(name, f"{_TWO} {_MASKED}", *entry) for name, entry in BINARY.items()),
    *(_spec(name, f"src:r scalar:r {_MASKED}", *entry) for name, entry in WITH_SCALAR.items()),
    *(_spec(name, f"src:r {_MASKED}", *entry) for name, entry in UNARY.items()),
    *(_spec(name, f"src:r {_MASKED} precision=None", *entry) for name, entry in ESTIMATED.items()),
    _spec("vdiv", f"{_TWO} {_MASKED} precision=None", "src0 / src1", "/"),
    _spec("vabsdif", f"{_TWO} {_MASKED}", "|src0 - src1|", "absdif"),
    _spec("vexpdif", f"{_TWO} mask=None", "exp(src0 - src1)", "expdif"),
    _spec("vlrelu", "src:r alpha:r mask=None", "src, or alpha * src where it is negative", "leaky_relu"),
    _spec("vprelu", f"{_TWO} mask=None", "src0, or src1 * src0 where it is negative", "leaky_relu"),
    _spec("vmula", f"dst:rw {_TWO} {_MASKED}", "dst += src0 * src1", "+*", ""),
    _spec("vaxpy", f"dst:rw src:r scalar:r {_MASKED}", "dst += src * scalar", "+*", ""),
    _spec("vmadd", f"dst:rw {_TWO} {_MASKED}", "dst = dst * src0 + src1", "*+", ""),
    _spec("vmull", f"{_TWO} mask=None", "The low and the high words of src0 * src1", returns="same same"),
    _spec("vaddc", f"{_TWO} mask=None", "The carry, and src0 + src1", returns="mask same"),
    _spec("vsubc", f"{_TWO} mask=None", "The carry, and src0 - src1", returns="mask same"),
    _spec("vaddcs", f"{_TWO} carrysrcp:r mask=None", "The carry, and src0 + src1 with a carry", returns="mask same"),
    _spec("vsubcs", f"{_TWO} carrysrcp:r mask=None", "The carry, and src0 - src1 with a carry", returns="mask same"),
    _spec("dhistv2", "dst:rw src:r mask=None bin=0", "Counts the bytes of each value into `dst`", returns=""),
    _spec("chistv2", "dst:rw src:r mask=None bin=0", "Counts the bytes up to each value into `dst`", returns=""),
    _spec("vdup", f"src:r dtype_str {_MASKED}", "A scalar in every lane", "fill", "dtype_str"),
    _spec("vdupv", "src:r mask=None pos=POS_LOWEST mode=MODE_ZEROING", "One lane of `src` in every lane"),
    _spec("vci", "index:r dtype_str order=INC_ORDER", "Counts up or down from `index`", returns="dtype_str"),
    _spec(
        "vcvt",
        "src:r target_dtype mask=None round=ROUND_R sat=True part=0 mode=MODE_ZEROING",
        "Converts to another dtype",
        returns="target_dtype",
    ),
    *(_spec(f"vc{name}", f"src:r {_MASKED}", f"The {fold} of all lanes") for name, fold in _FOLDS.items()),
    *(_spec(f"vcg{name}", f"src:r {_MASKED}", f"The {fold} of each 32 bytes") for name, fold in _FOLDS.items()),
    _spec("vcpadd", f"src:r {_MASKED}", "The sum of each pair of lanes"),
    _spec("vsel", f"{_TWO} mask", "src0 where the mask is set, and src1 elsewhere"),
    _spec("vselr", "src:r index:r", "`src[index]` in each lane"),
    _spec("vsqz", "src:r mask=None mode=MODE_STORED", "Moves the masked lanes to the front"),
    _spec("vusqz", "mask dtype=int32", "For each lane, how many before it are set", returns="dtype"),
    _spec("vintlv", _TWO, "Interleaves two registers", returns="same same"),
    _spec("vdintlv", _TWO, "The even and the odd lanes of two registers", returns="same same"),
    _spec("vpack", "src:r part=0", "Narrows each lane into one half of a register", returns="other"),
    _spec("vunpack", "src:r part=0", "Widens the lanes of one half of a register", returns="other"),
    _spec("vcmp", f"{_TWO} mask=None op=eq", "Compares two registers", returns="mask"),
    _spec("vcmps", "src:r scalar:r mask=None op=lt", "Compares a register with a scalar", returns="mask"),
    _spec("pset", "elem_width dist=PAT_ALL", "A mask with a fixed pattern", returns="mask"),
    _spec("pge", "elem_width dist=PAT_ALL", "A mask with a fixed pattern", returns="mask"),
    _spec("update_mask", "value width=32", "A mask of the first `value` lanes", returns="mask"),
    *(_spec(f"p{name}", f"{_TWO} mask", f"`{name}` of two masks", returns="mask") for name in ("and", "or", "xor")),
    _spec("pnot", "src:r mask", "The opposite of a mask", returns="mask"),
    _spec("psel", f"{_TWO} mask", "src0 where the mask is set, and src1 elsewhere", returns="mask"),
    _spec("ppack", "src:r part=0", "Narrows a mask into one half", returns="mask"),
    _spec("punpack", "src:r part=0", "Widens one half of a mask", returns="mask"),
    _spec("pintlv", f"{_TWO} width=32", "Interleaves two masks", returns="mask mask"),
    _spec("pdintlv", f"{_TWO} width=32", "The even and the odd lanes of two masks", returns="mask mask"),
    _spec("mem_bar", "mem_type", "Orders this function's loads and stores", None, "")._replace(kind=OpKind.OTHER),
)
# What `name = register` and `T.reinterpret` do.
MOVE = _spec("move", "src:r", "The same lanes in another register", "copy")._replace(name="move")

# The bytes of UB that each `dist` takes, by what it starts with. 0 stands for one element of the width that it names.
LOAD_BYTES = {"NORM": 256, "BRC_B": 0, "UNPK4": 64, "UNPK_": 128, "US_": 128, "DS_": 512, "BLK": 32, "DINTLV": 512}
LOAD_BYTES |= {"E2B_B16": 16, "E2B_B32": 32}
STORE_BYTES = {"NORM": 256, "ONEPT_": 0, "PK4_": 64, "PK_": 128}
MASK_BYTES = {"NORM": 32, "US": 16, "DS": 64, "PK": 16}
