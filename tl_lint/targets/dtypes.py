"""Element types, by their canonical TileLang names. Source: tilelang-ascend 0.1.4, `tilelang/language/ascend.py`."""

BITS = {
    "bool": 8,
    "int4": 4,
    **{f"{sign}int{bits}": bits for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float4_e2m1fn": 4,
    "e4m3_float8": 8,
    "e5m2_float8": 8,
    "float8_e8m0fnu": 8,
    "float16": 16,
    "bfloat16": 16,
    "float32": 32,
    "float64": 64,
}

_OTHER_SPELLINGS = {
    "float": "float32",
    "int": "int32",
    "uint": "uint32",
    "float8_e4m3": "e4m3_float8",
    "float8_e4m3fn": "e4m3_float8",
    "float8_e5m2": "e5m2_float8",
}

ONLY_ON_950 = frozenset({"float4_e2m1fn", "float8_e8m0fnu"})

_LARGEST_FLOAT = {
    "float4_e2m1fn": 6.0,
    "float8_e8m0fnu": 2.0**127,
    "e4m3_float8": 448.0,
    "e5m2_float8": 57344.0,
    "float16": 65504.0,
    "bfloat16": 3.3895313892515355e38,
    "float32": 3.4028234663852886e38,
    "float64": 1.7976931348623157e308,
}

HALF_FLOATS = frozenset({"float16", "bfloat16"})


def canonical(spelling: object) -> str | None:
    """The canonical name, or None for anything that is not a known dtype string."""
    if not isinstance(spelling, str):
        return None
    name = _OTHER_SPELLINGS.get(spelling, spelling)
    return name if name in BITS else None


def vector_type(spelling: object) -> tuple[str, int] | None:
    """The dtype and the lanes of a spelling such as "float32x64"."""
    element, _, lanes = spelling.rpartition("x") if isinstance(spelling, str) else ("", "", "")
    dtype = canonical(element)
    return (dtype, int(lanes)) if dtype and lanes.isdecimal() and len(lanes) < 5 else None


def byte_size(dtype: str, elements: int = 1) -> int:
    return -(-BITS[dtype] * elements // 8)


def is_integer(dtype: str) -> bool:
    return dtype.startswith(("int", "uint"))


def is_float(dtype: str) -> bool:
    return "float" in dtype


def value_range(dtype: str) -> tuple[float, float]:
    """The least and the greatest finite value."""
    if is_float(dtype):
        return -_LARGEST_FLOAT[dtype], _LARGEST_FLOAT[dtype]
    count = 2 if dtype == "bool" else 1 << BITS[dtype]
    least = -count // 2 if dtype.startswith("int") else 0
    return least, least + count - 1
