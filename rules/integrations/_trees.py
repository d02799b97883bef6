"""Miniature xLLM and tilelang-ascend trees. Each rule's examples change one thing in one of them."""

from .._rule import Example

KERNEL = "xllm/compiler/tilelang/targets/ascend/aot/scale.py"
WRAPPER = "xllm/core/kernels/npu/tilelang/scale_wrapper.cpp"
CMAKE = "xllm/core/kernels/npu/tilelang/CMakeLists.txt"
FRONT_END = "tilelang/language/ascend_tile.py"
REGISTRY = "src/op/ascend.cc"
GENERATOR = "src/target/codegen_ascend.cc"
GUIDE = "docs/language_ref/tilelibrary.md"
TILE_TEST = "testing/python/language/test_tile.py"

XLLM = {
    KERNEL: """\
import tilelang
import tilelang.language as T

from ....common.spec import DispatchField, TilelangKernel, register_kernel

PASS_CONFIGS = {"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}


def build_scale_kernel(width, dtype):
    @T.prim_func
    def scale(X: T.Tensor((2, width), dtype), Y: T.Tensor((2, width), dtype)):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            row = T.alloc_ub((width,), dtype)
            T.copy(X[vid, :], row)
            T.tile.mul(row, row, 2.0)
            T.copy(row, Y[vid, :])

    return scale


@register_kernel
class ScaleKernel(TilelangKernel):
    DISPATCH_SCHEMA = [DispatchField("width", "int32"), DispatchField("dtype", "dtype")]
    SPECIALIZATIONS = [{"variant_key": f"w{w}", "width": w, "dtype": "float16"} for w in (64, 128)]

    @staticmethod
    def generate_source(width, dtype):
        tilelang.disable_cache()
        with tilelang.tvm.transform.PassContext(opt_level=3, config=PASS_CONFIGS):
            return tilelang.engine.lower(build_scale_kernel(width, dtype)).kernel_source
""",
    WRAPPER: """\
#include XLLM_TL_SCALE_REGISTRY_INC

void scale(const torch::Tensor& x, torch::Tensor& y) {
  CHECK(x.is_contiguous());
  auto rows = x.view({2, -1});
  const int32_t width = rows.size(1);
  const auto dtype = to_tilelang_dtype(x.scalar_type());
  const auto specialization = make_scale_specialization(ScaleWidth{width}, ScaleDType{dtype});
  find_scale_kernel_entry(specialization)->fn(bytes(rows), bytes(y), current_stream());
}
""",
    CMAKE: """\
set(TILELANG_KERNEL_SRCS)
tilelang_register_runtime_kernel(NAME scale WRAPPER_SRCS scale_wrapper.cpp)
""",
}

CHECKOUT = {
    FRONT_END: """\
from tvm import tir


def unary_op(dst, src, op):
    return tir.call_intrin("handle", tir.op.Op.get(f"tl.ascend_{op}"), dst, src)


def exp(dst, src):
    return unary_op(dst, src, "exp")


def relu(dst, src):
    return unary_op(dst, src, "relu")
""",
    REGISTRY: "TIR_DEFINE_TL_BUILTIN(ascend_exp);\nTIR_DEFINE_TL_BUILTIN(ascend_relu);\n",
    GENERATOR: """\
void CodeGenTileLangAscend::VisitExpr_(const CallNode *op, std::ostream &os) {
  if (op->op.same_as(tl::ascend_exp())) UnaryVecOpCodegen(op, "AscendC::Exp");
  if (op->op.same_as(tl::ascend_relu())) UnaryVecOpCodegen(op, "AscendC::Relu");
}
""",
    GUIDE: "- `T.tile.exp(dst, src)`\n- `T.tile.relu(dst, src)`\n",
    TILE_TEST: """\
import pytest
import tilelang
import tilelang.language as T
import torch


@T.prim_func
def accumulate(Total: T.Tensor((64,), "float32")):
    with T.Kernel(4, is_npu=True) as (cid, vid):
        part = T.alloc_ub((64,), "float32")
        T.tile.fill(part, 0.0)
        T.tile.exp(part, part)
        T.tile.relu(part, part)
        T.tile.atomic_add(Total[0], part)


@pytest.mark.skipif(not hasattr(torch, "npu") or not torch.npu.is_available(), reason="needs an NPU")
def test_accumulate():
    configs = {"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}
    total = torch.zeros(64, device="npu")
    tilelang.compile(accumulate, pass_configs=configs)(total)
    torch.testing.assert_close(total.cpu(), torch.full((64,), 8.0))
""",
}


def pair(path: str, good: str, bad: str, checked: str | None = None) -> tuple[Example, Example]:
    """The bad example, in which `good` has become `bad` in one file, and the good one. `checked` gets the finding."""
    tree = XLLM if path in XLLM else CHECKOUT
    assert good in tree[path], good
    broken = {**tree, path: tree[path].replace(good, bad)}
    return example(broken, checked or path, bad), example(tree, checked or path, good)


def example(tree: dict[str, str], path: str, shown: str) -> Example:
    return Example(tree[path], path, {name: text for name, text in tree.items() if name != path}, shown)
