#include <tl_templates/ascend/common.h>
#include <tl_templates/ascend/debug.h>
extern "C" __global__ __vector__ void main_kernel(__gm__ int32_t* I, __gm__ float* X, __gm__ float* Y) {
  asc_init();
  __ubuf__ float *rows = (__ubuf__ float *)0;
  asc_sync_notify(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>(0));
  asc_sync_notify(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>(1));
  for (int32_t w = 0; w < 32; ++w) {
    asc_sync_wait(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>((w & 1)));
    if (I[((w * 32) + ((int32_t)block_idx))] < 8192) {
      asc_copy_gm2ub_align((__ubuf__ uint8_t*)((&(rows[((w & 1) * 2048)]))), (__gm__ uint8_t*)((&(X[(((int64_t)I[((((int64_t)w) * (int64_t)32) + ((int64_t)((int32_t)block_idx)))]) * (int64_t)256)]))), 1, (min(8, max((8192 - I[((w * 32) + ((int32_t)block_idx))]), 0)) * 1024), 0, 0, 0, static_cast<asc_load_l2_cache_mode>(0), (min(8, max((8192 - I[((w * 32) + ((int32_t)block_idx))]), 0)) * 1024), (min(8, max((8192 - I[((w * 32) + ((int32_t)block_idx))]), 0)) * 1024));
    }
    asc_sync_notify(PIPE_MTE2, PIPE_MTE3, static_cast<event_t>((w & 1)));
    asc_sync_wait(PIPE_MTE2, PIPE_MTE3, static_cast<event_t>((w & 1)));
    asc_copy_ub2gm_align((__gm__ uint8_t*)((&(Y[((w * 65536) + (((int32_t)block_idx) * 2048))]))), (__ubuf__ uint8_t*)((&(rows[((w & 1) * 2048)]))), 1, 8192, static_cast<asc_store_l2_cache_mode>(4), 8192, 8192);
    asc_sync_notify(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>((w & 1)));
  }
  asc_sync_wait(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>(0));
  asc_sync_wait(PIPE_MTE3, PIPE_MTE2, static_cast<event_t>(1));
}
