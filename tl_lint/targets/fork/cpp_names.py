"""Python names that the generated C++ cannot use. The code generators copy a kernel's names as they are."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# `CodeGenC::ReserveKeywordsAsUnique` in TVM gives these a suffix, except in the launcher's scalar parameters.
RENAMED_BY_TVM = _names("""
    extern void int float double char unsigned short long switch case default do goto register typedef struct enum union
""")

# The other keywords of C++17 that are not Python's too.
KEYWORDS = _names("""
    alignas alignof and_eq asm auto bitand bitor bool catch char16_t char32_t compl const const_cast constexpr decltype
    delete dynamic_cast explicit export false friend inline mutable namespace new noexcept not_eq nullptr operator or_eq
    private protected public reinterpret_cast signed sizeof static static_assert static_cast template this thread_local
    throw true typeid typename using virtual volatile wchar_t xor xor_eq
""")

# A variable of this name hides the C++ type of the dtype.
TYPE_NAMES = {"half": "float16", "bfloat16_t": "bfloat16"}

# Declared at the top of every kernel by src/target/codegen_ascend.cc, and in `call` by both back ends.
KERNEL_LOCALS = _names("pipe ascend_ub ascend_l1 ascend_l0a ascend_l0b ascend_l0c fftsAddr")
LAUNCHER_LOCALS = _names("stream fftsAddr fftsLen")
