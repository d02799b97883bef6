"""Pipes and flags. Sources: `tilelang/language/ascend.py`, and pto-isa's `common/event.hpp` and `common/type.hpp`."""

PIPES = ("s", "v", "m", "mte1", "mte2", "mte3", "fix")
EVENT_IDS = range(8)
CROSS_FLAG_IDS = range(16)
CUBE_VECTOR_MODE = 2  # of `set_cross_flag`; modes 0 and 1 link cores of one kind
ONE_VECTOR_MODE = 4  # on the 950: the Cube core and one Vector core, of which the second has its ids 16 higher

# The flags that `gemm_v0` sets and awaits itself (src/tl_templates/{ascend,pto}/common.h).
GEMM_SYNC_BEFORE_LOAD = (("mte2", "mte1"), ("fix", "m"), ("m", "mte1"))
GEMM_SYNC_BEFORE_PRODUCT = (("mte1", "m"),)
GEMM_SYNC_AFTER = (("m", "mte1"), ("mte1", "mte2"), ("m", "fix"))
# Those around the fill of a partial tile, in a copy from GM to UB.
PADDING_SYNC = (("mte2", "v"), ("mte3", "v"), ("v", "mte2"), ("v", "mte3"))
