"""Builds a whole generated file around the few lines that a rule's example is about."""

from .._rule import BODY, Example

_SOURCE = """\
#include "tl_templates/ascend/common.h"

extern "C" __global__ __aicore__ void main_kernel(GM_ADDR X_handle, GM_ADDR Y_handle, uint64_t fftsAddr) {{
  AscendC::GlobalTensor<float> X;
  AscendC::GlobalTensor<float> Y;
  AscendC::TBuf<AscendC::TPosition::CO1> ascend_l0c;
  AscendC::TBuf<AscendC::TPosition::VECCALC> ascend_ub;
  auto cid = AscendC::GetBlockIdx();
  auto vid = AscendC::GetSubBlockIdx();
  if ASCEND_IS_AIV {{
    {body}
  }}
}}

extern "C" void call(uint8_t* X_handle, uint8_t* Y_handle, aclrtStream stream) {{
  main_kernel<<<{blocks}, nullptr, stream>>>(X_handle, Y_handle, 0);
}}
"""


def in_source(body: str, blocks: int = 16) -> Example:
    return Example(body, "kernel.cpp", excerpt=body, frame=_SOURCE.format(body=BODY, blocks=blocks))
