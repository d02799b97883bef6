#define PTO_PLATFORM_A5
#include "tl_templates/pto/common.h"
#include <pto/pto-inst.hpp>
#include "acl/acl.h"
#include <runtime/rt_ffts.h>
using namespace pto;

extern "C" __global__ AICORE void main_kernel(__gm__ uint8_t *Update_handle_raw, __gm__ uint8_t *Stream_handle_raw, __gm__ uint8_t *Narrow_handle_raw, __gm__ uint8_t *Full_handle_raw, uint64_t ffts_Addr) {
  __gm__ half *Update_handle = reinterpret_cast<__gm__ half *>(Update_handle_raw);
  __gm__ float *Stream_handle = reinterpret_cast<__gm__ float *>(Stream_handle_raw);
  __gm__ half *Narrow_handle = reinterpret_cast<__gm__ half *>(Narrow_handle_raw);
  __gm__ float *Full_handle = reinterpret_cast<__gm__ float *>(Full_handle_raw);
  auto cid = get_block_idx();
  set_ffts_base_addr(ffts_Addr);

  tl::ascend_pto::TileUbDataND<half, 16, 128, 16, 128> low_ub;
  TASSIGN(low_ub, 0);
  tl::ascend_pto::TileUbDataND<float, 16, 128, 16, 128> stream_ub;
  TASSIGN(stream_ub, 4096);
  tl::ascend_pto::TileUbDataND<float, 16, 128, 16, 128> wide_ub;
  TASSIGN(wide_ub, 12288);
  auto vid = get_subblockid();
#if defined(__DAV_C310_VEC__)
    set_mask_norm();
    set_vector_mask(-1, -1);
    tl::ascend_pto::copy_gm_to_ub_dynamic<half, half, 1, 1, 1, 16, 128, 1, 1, 16384, 128, 1, 16, 128, pto::PadValue::Zero>(Update_handle + ((cid * 4096) + (vid * 2048)), pto::Shape<1, 1, 1, 16, 128>(), pto::Stride<1, 1, 16384, 128, 1>(), 0, 0, 16, 128);
    tl::ascend_pto::copy_gm_to_ub_dynamic<float, float, 1, 1, 1, 16, 128, 1, 1, 16384, 128, 1, 16, 128, pto::PadValue::Zero>(Stream_handle + ((cid * 4096) + (vid * 2048)), pto::Shape<1, 1, 1, 16, 128>(), pto::Stride<1, 1, 16384, 128, 1>(), 4096, 0, 16, 128);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
    TCVT(wide_ub, low_ub, pto::RoundMode::CAST_NONE);
    TADD(stream_ub, stream_ub, wide_ub);
    TCVT(low_ub, stream_ub, RoundMode::CAST_RINT);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID2);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID2);
    tl::ascend_pto::copy_ub_to_gm_dynamic<half, half, 1, 1, 1, 16, 128, 1, 1, 16384, 128, 1, 16, 128>(Narrow_handle + ((cid * 4096) + (vid * 2048)), pto::Shape<1, 1, 1, 16, 128>(), pto::Stride<1, 1, 16384, 128, 1>(), 0, 0, 16, 128);
    tl::ascend_pto::copy_ub_to_gm_dynamic<float, float, 1, 1, 1, 16, 128, 1, 1, 16384, 128, 1, 16, 128>(Full_handle + ((cid * 4096) + (vid * 2048)), pto::Shape<1, 1, 1, 16, 128>(), pto::Stride<1, 1, 16384, 128, 1>(), 4096, 0, 16, 128);
#endif
}

extern "C" void call(uint8_t *Update_handle, uint8_t *Stream_handle, uint8_t *Narrow_handle, uint8_t *Full_handle, void *stream)
{
    uint32_t fftsLen{0};
    uint64_t fftsAddr{0};
    rtGetC2cCtrlAddr(&fftsAddr, &fftsLen);
    main_kernel<<<4, nullptr, stream>>>(Update_handle, Stream_handle, Narrow_handle, Full_handle, fftsAddr);
}
