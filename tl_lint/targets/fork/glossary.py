"""What the names that are not device operations do. Only an editor asks. Source: `tilelang/language/`."""

from tl_lint.targets.fork.frames import FRAMES_AND_ALLOCATORS
from tl_lint.targets.operations import Signature, signature
from tl_lint.targets.pipes import PIPES

_FRAMES = {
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
_OTHERS = {
    "prim_func": ("func", "Marks a kernel, whose body is parsed and not run"),
    "macro": ("... * hygienic=True", "Marks device code that is expanded where it is called"),
    "Tensor": ("shape dtype=float32", "Declares a kernel's tensor in GM"),
    "symbolic": ("name dtype=int32", "A size that is known only at the launch"),
    "grid": ("...", "Nested loops that run in order"),
    "view": ("src shape=None dtype=None", "The same bytes with another shape or dtype"),
    "reshape": ("src shape", "The same elements in another shape"),
    "ceildiv": ("lhs rhs", "Divides, rounding up"),
    "min": ("a b", "The lesser of two scalars"),
    "max": ("a b", "The greater of two scalars"),
    "if_then_else": ("cond t f", "One of two scalars, by a condition that is known at run time"),
    "cast": ("value dtype", "Converts a scalar"),
    "infinity": ("dtype", "Positive infinity, as a scalar"),
    "abs": ("x", "|x|, for a scalar or inside `T.Parallel`"),
    **{name: ("x", f"{name}(x), for a scalar or inside `T.Parallel`") for name in ("exp", "log", "sqrt", "rsqrt")},
}
STRINGS: dict[str, dict[str, tuple[str, ...]]] = {  # that a parameter takes, besides an operation's modes
    **dict.fromkeys(("set_flag", "wait_flag"), dict.fromkeys(("src", "dst"), PIPES)),
    **dict.fromkeys(("set_cross_flag", "pipe_barrier"), dict.fromkeys(("pipe",), PIPES)),
    "Scope": {"name": ("C", "V")},
}

NON_OPERATIONS: dict[str, tuple[str, Signature]] = {
    **{name: (_FRAMES[name], its) for name, its in FRAMES_AND_ALLOCATORS.items()},
    **{name: (summary, signature(text)) for name, (text, summary) in _OTHERS.items()},
}
