"""Generated files around a few lines, in both back ends' spellings."""

from tl_lint.rules import Example

_ASCENDC = """\
#include "tl_templates/ascend/common.h"
extern "C" __global__ __aicore__ void main_kernel( GM_ADDR X_handle,  GM_ADDR I_handle, int64_t N, uint64_t fftsAddr) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  AscendC::GlobalTensor<float> X;
  X.SetGlobalBuffer((__gm__ float*)X_handle);
  AscendC::GlobalTensor<int> I;
  AscendC::TBuf<AscendC::TPosition::CO1> ascend_l0c; pipe.InitBuffer(ascend_l0c, 131072);
  AscendC::TBuf<AscendC::TPosition::VECCALC> ascend_ub; pipe.InitBuffer(ascend_ub, 196352);
  auto cid = AscendC::GetBlockIdx();
  if ASCEND_IS_AIV {
    cid = cid / 2;
  }
  auto a = ascend_ub.GetWithOffset<float>(1024, 0);
  auto b = ascend_ub.GetWithOffset<float>(1024, 4096);
  auto vid = AscendC::GetSubBlockIdx();
BODY
}

extern "C" void call(uint8_t* X_handle, uint8_t* I_handle, int64_t N, aclrtStream stream) {
  main_kernel<<<BLOCKS, nullptr, stream>>>(X_handle, I_handle, N, fftsAddr);
}
"""

_PTO = """\
#include "tl_templates/pto/common.h"
extern "C" __global__ AICORE void main_kernel(__gm__ uint8_t *X_handle_raw, __gm__ uint8_t *I_handle_raw, int64_t N) {
  __gm__ float *X_handle = reinterpret_cast<__gm__ float *>(X_handle_raw);
  __gm__ int *I_handle = reinterpret_cast<__gm__ int *>(I_handle_raw);
  auto cid = get_block_idx();
  tl::ascend_pto::TileUbDataND<float, 1, 1024, 1, 1024> a;
  TASSIGN(a, 0);
  tl::ascend_pto::TileUbDataND<float, 1, 1024, 1, 1024> b;
  TASSIGN(b, 4096);
  auto vid = get_subblockid();
BODY
}

extern "C" void call(uint8_t *X_handle, uint8_t *I_handle, int64_t N, void *stream)
{
    main_kernel<<<BLOCKS, nullptr, stream>>>(X_handle, I_handle, N);
}
"""


def ascendc(body, blocks=8, core="AIV"):
    section = f"if ASCEND_IS_{core} {{\n{body}\n}}" if core else body
    return Example(_ASCENDC.replace("BLOCKS", str(blocks)).replace("BODY", section), path="kernel.cpp")


def pto(body, blocks=8, core="VEC"):
    section = f"#if defined(__DAV_C220_{core}__)\n{body}\n#endif" if core else body
    return Example(_PTO.replace("BLOCKS", str(blocks)).replace("BODY", section), path="kernel.cpp")


def edited(example, old, new):
    assert old in example.text
    return example.with_text(example.text.replace(old, new))


def repeat(body, trips=1024, counter="i"):
    return f"for (int32_t {counter} = 0; {counter} < {trips}; ++{counter}) {{\n{body}\n}}"
