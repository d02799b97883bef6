#include <tl_templates/ascend/common.h>
#include <tl_templates/ascend/debug.h>
__simt_vf__ __launch_bounds__(128) inline void main_kernel_simt_vf_0(__gm__ float* Y, __gm__ int32_t* I, __gm__ float* X) {
  #pragma unroll
  for (int32_t i = 0; i < 256; ++i) {
    float broadcast_var = float(0x0p+0f/*0.000000e+00*/);
    float broadcast_var_1 = float(0x1p+1f/*2.000000e+00*/);
    float2 condval;
    if (((0 <= I[((((int32_t)block_idx) * 256) + i)]) && (I[((((int32_t)block_idx) * 256) + i)] < 8192))) {
      condval = *(__gm__ float2*)(X + ((((int64_t)I[((((int64_t)((int32_t)block_idx)) * (int64_t)256) + ((int64_t)i))]) * (int64_t)256) + (((int64_t)((int32_t)threadIdx.x)) * (int64_t)2)));
    } else {
      condval = make_float2(broadcast_var, broadcast_var);
    }
    *(__gm__ float2*)(Y + (((((int32_t)block_idx) * 65536) + (i * 256)) + (((int32_t)threadIdx.x) * 2))) = (condval * make_float2(broadcast_var_1, broadcast_var_1));
  }
}

extern "C" __global__ __vector__ void main_kernel(__gm__ int32_t* I, __gm__ float* X, __gm__ float* Y) {
  asc_init();
  asc_vf_call<main_kernel_simt_vf_0>(cce::dim3(128), Y, I, X);
}
