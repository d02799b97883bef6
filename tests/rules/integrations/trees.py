"""Miniature xLLM and tilelang-ascend trees."""

from tests.harness import findings
from tl_lint.rules import Example

KERNELS = "xllm/compiler/tilelang/targets/ascend/kernels/"
WRAPPERS = "xllm/core/kernels/npu/tilelang/"
KERNEL, WRAPPER, CMAKE = KERNELS + "row_sum.py", WRAPPERS + "row_sum_wrapper.cpp", WRAPPERS + "CMakeLists.txt"
SPEC = "xllm/compiler/tilelang/common/spec.py"

XLLM = {
    KERNEL: """\
import tilelang
import tilelang.language as T

from ....common.spec import DispatchField, KernelSpec, TilelangKernel, register_kernel
from .utils import PASS_CONFIGS, WIDTHS


def build_row_sum_kernel(row_width, dtype):
    @T.prim_func
    def row_sum(X: T.Tensor((8, row_width), dtype), Y: T.Tensor((8,), dtype)):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            rows = T.alloc_ub((8, row_width), dtype)
            total = T.alloc_ub((8,), dtype)
            T.copy(X, rows)
            T.reduce_sum(rows, total, dim=-1)
            T.copy(total, Y)

    return row_sum


@register_kernel
class RowSumKernel(TilelangKernel):
    DISPATCH_SCHEMA = [
        DispatchField("row_width", "int32"),
        DispatchField("dtype", "dtype"),
    ]
    SPECIALIZATIONS = [
        {"variant_key": "small", "row_width": 64, "dtype": "float32"},
        *[{"variant_key": f"w{width}", "row_width": width, "dtype": "float32"} for width in WIDTHS],
    ]

    @staticmethod
    def generate_source(row_width, dtype):
        function = build_row_sum_kernel(row_width, dtype)
        with tilelang.tvm.transform.PassContext(opt_level=3, config=PASS_CONFIGS):
            kernel = tilelang.engine.lower(function)
        return kernel.kernel_source
""",
    KERNELS
    + "utils.py": 'PASS_CONFIGS = {"tl.ascend_auto_sync": True}\nWIDTHS = sorted({1024 // tp for tp in (1, 2, 4)})\n',
    SPEC: """\
from dataclasses import dataclass

@dataclass
class DispatchField:
    name: str
    kind: str

@dataclass
class KernelSpec:
    variant_key: str
    specialization: dict
    kernel_name: str = None

class TilelangKernel:
    KERNEL_NAME = None
    DISPATCH_SCHEMA = []
    SPECIALIZATIONS = []

    @classmethod
    def specs(cls): ...

def register_kernel(cls):
    return cls
""",
    WRAPPER: """\
#include XLLM_TL_ROW_SUM_REGISTRY_INC

namespace {
RowSumSpecialization build_runtime_specialization(const torch::Tensor& x) {
  return make_row_sum_specialization(RowSumRowWidth{static_cast<int32_t>(x.size(1))},
                                     RowSumDType{to_tilelang_dtype(x.scalar_type())});
}
}  // namespace

void row_sum(const torch::Tensor& x, torch::Tensor& y, const std::optional<torch::Tensor>& bias, const Params& params) {
  // BODY
  find_row_sum_kernel_entry(build_runtime_specialization(x))->fn(x.data_ptr(), y.data_ptr());
}
""",
    CMAKE: """\
include(cc_library)
function(tilelang_register_runtime_kernel)
  message(FATAL_ERROR "tilelang_register_runtime_kernel(NAME x) requires NAME and WRAPPER_SRCS")
endfunction()

# tilelang_register_runtime_kernel(NAME foo WRAPPER_SRCS foo_wrapper.cpp)
tilelang_register_runtime_kernel(
  NAME row_sum  # 行求和
  WRAPPER_SRCS row_sum_wrapper.cpp
)

cc_library(NAME tilelang_kernels SRCS ${TILELANG_KERNEL_SRCS})
""",
}

FRONT_END, REGISTRY, GENERATOR = "tilelang/language/ascend_tile.py", "src/op/ascend.cc", "src/target/codegen_ascend.cc"
GUIDE, TILE_TEST = "docs/language_ref/tilelibrary.md", "testing/python/language/test_tile.py"

CHECKOUT = {
    FRONT_END: """\
import tilelang.language as T
from tvm import tir


def deprecated(function):
    return function


def binary_op(dst, a, b, op):
    if isinstance(b, (int, float)):
        return T.call_intrin("handle", tir.op.Op.get(f"tl.ascend_{op}s"), dst, a, b)
    return T.call_intrin("handle", tir.op.Op.get(f"tl.ascend_{op}"), dst, a, b)


def add(dst, a, b):
    return binary_op(dst, a, b, op="add")


def atomic_add(dst, src):
    name = "tl.ascend_" + "atomic_add"
    return tir.call_intrin("handle", tir.op.Op.get(name), dst, src)


@deprecated
def spread(dst, src):
    return T.call_extern("handle", "tl::ascend::spread", dst, src)
""",
    REGISTRY: """\
#define TIR_DEFINE_TL_BUILTIN(OpName) TVM_REGISTER_OP("tl." #OpName)

TIR_REGISTER_TL_OP(AscendAtomicAdd, ascend_atomic_add).set_num_inputs(2);
TIR_DEFINE_TL_BUILTIN(ascend_adds).set_num_inputs(3);
TIR_DEFINE_TL_BUILTIN(ascend_add).set_num_inputs(3);
""",
    GENERATOR: """\
void Visit(const CallNode *op) {
  if (op->op.same_as(tl::ascend_adds())) Print("//Adds");
  if (op->op.same_as(tl::ascend_add())) Print("Add");
}
""",
    GUIDE: "`T.tile.add(dst, a, b)` and `T.tile.atomic_add(dst, src)`\n",
    TILE_TEST: """\
import pytest
import tilelang
import tilelang.language as T
import torch

HAS_NPU = hasattr(torch, "npu") and torch.npu.is_available()


def build():
    @T.prim_func
    def main(Total: T.Tensor((64,), "float32")):
        with T.Kernel(4, is_npu=True) as (cid, vid):
            part = T.alloc_ub((64,), "float32")
            T.tile.add(part, part, 1.0)
            T.tile.atomic_add(Total[0], part)

    return tilelang.compile(main)


def run():
    total = torch.zeros(64, device="npu")
    build()(total)


@pytest.mark.skipif(not HAS_NPU, reason="needs an NPU")
def test_accumulates():
    run()


def test_compiles():
    assert build()
""",
}


def edited(tree, path, *replacements):
    """The tree after `old, new, old, new, ...` in one file. An empty `old` appends."""
    text = tree.get(path, "")
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new) if old else text + new
    return {**tree, path: text}


def without(tree, path):
    return {name: text for name, text in tree.items() if name != path}


def alone(tree, path):
    return Example(tree[path], path, without(tree, path))


def check(tree, path, prefix="TL9"):
    return findings(prefix, alone(tree, path))


def codes(tree):
    """The codes of each file, checked alone as pre-commit would."""
    return {path: found for path in tree if (found := sorted(finding.code for finding in check(tree, path)))}
