"""What the allocators, loops and blocks do. Only an editor asks. Source: `tilelang/language/`."""

from tl_lint.targets.pipes import PIPES

SUMMARIES = {
    "alloc_ub": "Allocates a buffer in UB, for a Vector core",
    "alloc_L1": "Allocates a buffer in L1, for the inputs of a product",
    "alloc_L0A": "Allocates a buffer in L0A, for the left input of `T.mma`",
    "alloc_L0B": "Allocates a buffer in L0B, for the right input of `T.mma`",
    "alloc_L0C": "Allocates a buffer in L0C, where a product accumulates",
    "alloc_shared": "Allocates a buffer in UB or L1, as its uses decide",
    "alloc_fragment": "Allocates a buffer in L0A, L0B or L0C, as its uses decide",
    "alloc_var": "Allocates a scalar that keeps its value across blocks of code",
    "serial": "A loop that runs in order",
    "unroll": "A loop that the compiler unrolls",
    "vectorized": "A loop that is marked for vectorising",
    "Parallel": "Loops over elements, which the compiler turns into vector operations where it can",
    "Pipelined": "A loop whose copies overlap its computation, with `num_stages` copies of the buffers between them",
    "Persistent": "A loop that shares the tiles of `domain` among `wave_size` blocks",
    "Kernel": "Launches a grid of blocks. With `is_npu=True` it gives the ids of the block and of its Vector core",
    "Scope": 'Code for one kind of core: "C" for Cube, "V" for Vector',
    "annotate_address": "Gives buffers fixed addresses in their memories",
    "use_swizzle": "Reorders block ids, so that neighbouring blocks share data",
}
STRINGS: dict[str, dict[str, tuple[str, ...]]] = {  # that a parameter takes, besides an operation's modes
    **dict.fromkeys(("set_flag", "wait_flag"), dict.fromkeys(("src", "dst"), PIPES)),
    **dict.fromkeys(("set_cross_flag", "pipe_barrier"), dict.fromkeys(("pipe",), PIPES)),
    "Scope": {"name": ("C", "V")},
}
