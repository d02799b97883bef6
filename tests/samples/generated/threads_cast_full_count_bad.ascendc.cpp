#include "tl_templates/ascend/common.h"
#include "acl/acl.h"
#include <runtime/rt_ffts.h>
using namespace Catlass;
using uint = unsigned int;
using uchar = unsigned char;
using ushort = unsigned short;

extern "C" __global__ __aicore__ void main_kernel( GM_ADDR Update_handle,  GM_ADDR Stream_handle,  GM_ADDR Narrow_handle,  GM_ADDR Full_handle, uint64_t fftsAddr) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  AscendC::TPipe pipe;

  AscendC::GlobalTensor<half> Update;
  Update.SetGlobalBuffer((__gm__ half*)Update_handle);
  AscendC::GlobalTensor<float> Stream;
  Stream.SetGlobalBuffer((__gm__ float*)Stream_handle);
  AscendC::GlobalTensor<half> Narrow;
  Narrow.SetGlobalBuffer((__gm__ half*)Narrow_handle);
  AscendC::GlobalTensor<float> Full;
  Full.SetGlobalBuffer((__gm__ float*)Full_handle);

  AscendC::TBuf<AscendC::TPosition::A2> ascend_l0a;
  pipe.InitBuffer(ascend_l0a, 65536);
  AscendC::TBuf<AscendC::TPosition::B2> ascend_l0b;
  pipe.InitBuffer(ascend_l0b, 65536);
  AscendC::TBuf<AscendC::TPosition::A1> ascend_l1; pipe.InitBuffer(ascend_l1, 524032);
  AscendC::TBuf<AscendC::TPosition::CO1> ascend_l0c; pipe.InitBuffer(ascend_l0c, 131072);
  AscendC::TBuf<AscendC::TPosition::VECCALC> ascend_ub; pipe.InitBuffer(ascend_ub, 196352);
  pipe.Destroy();
  auto cid = AscendC::GetBlockIdx();
  if ASCEND_IS_AIV {
    cid = cid / 2;
  }
  auto low_ub = ascend_ub.GetWithOffset<half>(2048, 0);
  auto stream_ub = ascend_ub.GetWithOffset<float>(2048, 4096);
  auto wide_ub = ascend_ub.GetWithOffset<float>(2048, 12288);
  auto vid = AscendC::GetSubBlockIdx();
  if ASCEND_IS_AIV {
    tl::ascend::copy_gm_to_ub<half, 128, 16>(low_ub[0], Update[((cid * 4096) + (vid * 2048))], 128, 16, 128, half(0.000000e+00f));
    tl::ascend::copy_gm_to_ub<float, 128, 16>(stream_ub[0], Stream[((cid * 4096) + (vid * 2048))], 128, 16, 128, 0.000000e+00f);
    AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(1);
    AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(1);
    tl::ascend::copy_ub_to_ub<float, half, 2048>(wide_ub[0], low_ub[0], 16, 128, 128, 16, 128, 128);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Add(stream_ub[0], stream_ub[0], wide_ub[0], 2048);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Cast(low_ub[0], stream_ub[0], AscendC::RoundMode::CAST_RINT, 4096);
    AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(2);
    AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(2);
    tl::ascend::copy_ub_to_gm<half, 128, 16>(Narrow[((cid * 4096) + (vid * 2048))], low_ub[0], 128, 16, 128);
    tl::ascend::copy_ub_to_gm<float, 128, 16>(Full[((cid * 4096) + (vid * 2048))], stream_ub[0], 128, 16, 128);
  }
}

void main_kernel_tiling() {
}

extern "C" void call(uint8_t* Update_handle, uint8_t* Stream_handle, uint8_t* Narrow_handle, uint8_t* Full_handle, aclrtStream stream) {
  uint32_t fftsLen{0};
  uint64_t fftsAddr{0};
  rtGetC2cCtrlAddr(&fftsAddr, &fftsLen);
  main_kernel_tiling();
  main_kernel<<<4, nullptr, stream>>>(Update_handle, Stream_handle, Narrow_handle, Full_handle, fftsAddr);
}
