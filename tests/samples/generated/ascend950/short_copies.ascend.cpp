#include <tl_templates/ascend/common.h>
#include <tl_templates/ascend/debug.h>
extern "C" __global__ __vector__ void main_kernel(__gm__ float* X, __gm__ float* Y) {
  asc_init();
  __ubuf__ float *piece = (__ubuf__ float *)0;
  asc_sync_notify(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>(0));
  for (int32_t i = 0; i < 256; ++i) {
    for (int32_t j = 0; j < 32; ++j) {
      asc_sync_wait(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>(0));
      asc_copy_gm2ub_align((__ubuf__ uint8_t*)((&(piece[0]))), (__gm__ uint8_t*)((&(X[(((((int32_t)block_idx) * 65536) + (i * 256)) + (j * 8))]))), 1, 32, 0, 0, 0, static_cast<asc_load_l2_cache_mode>(0), 32, 32);
      asc_sync_notify(PIPE_MTE2, PIPE_MTE3, static_cast<event_t>(0));
      asc_sync_wait(PIPE_MTE2, PIPE_MTE3, static_cast<event_t>(0));
      asc_copy_ub2gm_align((__gm__ uint8_t*)((&(Y[(((((int32_t)block_idx) * 65536) + (i * 256)) + (j * 8))]))), (__ubuf__ uint8_t*)((&(piece[0]))), 1, 32, static_cast<asc_store_l2_cache_mode>(4), 32, 32);
      asc_sync_notify(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>(0));
    }
  }
  asc_sync_wait(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>(0));
}
