#include <tl_templates/ascend/common.h>
#include <tl_templates/ascend/debug.h>
#include <tl_templates/ascend/dcache_bypass.h>
extern "C" __global__ __vector__ void main_kernel(__gm__ float* Y) {
  asc_init();
  for (int32_t i = 0; i < 256; ++i) {
    tl::write_gm_bypass_dcache(((__gm__ float*)Y + ((((int32_t)block_idx) * 256) + i)), (tl::read_gm_bypass_dcache(((__gm__ float*)Y + ((((int32_t)block_idx) * 256) + i))) * float(0x1p+1f/*2.000000e+00*/)));
  }
}
