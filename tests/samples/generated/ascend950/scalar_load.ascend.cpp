#include <tl_templates/ascend/common.h>
#include <tl_templates/ascend/debug.h>
extern "C" __global__ __vector__ void main_kernel(__gm__ float* X, __gm__ float* Y) {
  asc_init();
  __ubuf__ float *row = (__ubuf__ float *)0;
  for (int32_t i = 0; i < 256; ++i) {
    row[i] = X[((((int32_t)block_idx) * 256) + i)];
    if (i == 255) {
      asc_sync_notify(PIPE_S, PIPE_MTE3, static_cast<event_t>(0));
    }
  }
  asc_sync_wait(PIPE_S, PIPE_MTE3, static_cast<event_t>(0));
  asc_copy_ub2gm_align((__gm__ uint8_t*)((&(Y[(((int32_t)block_idx) * 256)]))), (__ubuf__ uint8_t*)((&(row[0]))), 1, 1024, static_cast<asc_store_l2_cache_mode>(4), 1024, 1024);
}
