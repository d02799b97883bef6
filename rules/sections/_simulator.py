"""The script that the examples of the simulator rules are variations of."""

from .._rule import Example

CONFIGS = '{"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}'

KERNEL = """\
    @T.prim_func
    def main(X: T.Tensor((2, 64), "float32"), Y: T.Tensor((2, 64), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            row = T.alloc_ub((64,), "float32")
            T.copy(X[vid, 0], row)
            T.tile.mul(row, row, 2.0)
            T.copy(row, Y[vid, 0])

    return main
"""

ORIGINAL = f"""\
import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=[-1], pass_configs={CONFIGS})
def double():
{KERNEL}

kernel = double()
"""

LOWERING = f"""\
with tilelang.tvm.transform.PassContext(opt_level=3, config={CONFIGS}):
    artifact = tilelang.lower(make_kernel(), target="pto", platform="A5")
"""

_SCRIPT = f"""\
import ctypes

import tilelang
import tilelang.language as T
from tilelang.jit.adapter.libgen import LibraryGenerator


def make_kernel():
{KERNEL}

def allocate(size):
    pointer = ctypes.c_void_p()
    assert runtime.rtMalloc(ctypes.byref(pointer), size, 2, 0) == 0
    return pointer


runtime = ctypes.CDLL("libruntime_camodel.so")
{LOWERING}\
generator = LibraryGenerator(target="pto", platform="A5")
generator.update_lib_code(artifact.kernel_source)
generator.compile_lib()
library = ctypes.CDLL(generator.get_lib_path())
library.call.argtypes = [ctypes.c_void_p] * 3
x = allocate(2 * 64 * 4)
y = allocate(2 * 64 * 4)
library.call(x, y, ctypes.c_void_p())
"""


def script(right: str, wrong: str | None = None) -> Example:
    """`double_sim.py` beside `double.py`, with `wrong` in place of `right`. Only that part is shown."""
    assert right in _SCRIPT
    shown = right if wrong is None else wrong
    return Example(_SCRIPT.replace(right, shown), "double_sim.py", {"double.py": ORIGINAL}, shown)
