#include <tl_templates/ascend/common.h>
#include <tl_templates/ascend/debug.h>
#include <tl_templates/ascend/gemm.h>
extern "C" __global__ __cube__ void main_kernel(__gm__ half* X, __gm__ float* Y) {
  asc_init();
  __cc__ uint8_t *buf_dyn_l0c = (__cc__ uint8_t *)0;
  __cbuf__ half *a = (__cbuf__ half *)0;
  asc_set_gm2l1_nz_para(1, 1, static_cast<uint16_t>(256), 0);
  asc_copy_gm2l1_nd2nz(((__cbuf__ half*)a), (&(X[(((int32_t)block_idx) * 65536)])), 512, static_cast<asc_load_l2_cache_mode>(0), 256, 256, 0, 0);
  asc_sync_notify(PIPE_MTE2, PIPE_MTE1, static_cast<event_t>(0));
  asc_sync_wait(PIPE_MTE2, PIPE_MTE1, static_cast<event_t>(0));
  ascend_gemm_l1<256, 256, 128, 64, true, half>(((__cc__ float*)buf_dyn_l0c), ((__cbuf__ half*)a), ((__cbuf__ half*)a + 2048), (bool)1, 0, 0);
  asc_sync_notify(PIPE_M, PIPE_FIX, static_cast<event_t>(1));
  ascend_gemm_l1<256, 256, 128, 64, true, half>(((__cc__ half*)buf_dyn_l0c + 65536), ((__cbuf__ half*)a), ((__cbuf__ half*)a), (bool)1, 0, 0);
  asc_sync_notify(PIPE_M, PIPE_FIX, static_cast<event_t>(0));
  asc_sync_wait(PIPE_M, PIPE_FIX, static_cast<event_t>(1));
  asc_set_l0c_copy_nz_para(1, 0, 0);
  asc_copy_l0c2gm((&(Y[((((int32_t)block_idx) * 65536) + 128)])), ((__cc__ float*)buf_dyn_l0c), 128, 256, 256, 256, static_cast<asc_store_l2_cache_mode>(0), static_cast<asc_unit_flag_mode>(0), static_cast<asc_quant_mode>(0), static_cast<asc_relu_pre_mode>(0), 0, 1, 0, 0);
  asc_sync_wait(PIPE_M, PIPE_FIX, static_cast<event_t>(0));
  asc_set_l0c_copy_nz_para(1, 0, 0);
  asc_copy_l0c2gm((&(Y[(((int32_t)block_idx) * 65536)])), ((__cc__ half*)buf_dyn_l0c + 65536), 128, 256, 256, 256, static_cast<asc_store_l2_cache_mode>(0), static_cast<asc_unit_flag_mode>(0), static_cast<asc_quant_mode>(0), static_cast<asc_relu_pre_mode>(0), 0, 1, 0, 0);
}
