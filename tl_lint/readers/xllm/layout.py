"""Where xLLM keeps its kernels, and what its build calls the things that it generates for each."""

from pathlib import Path
from typing import NamedTuple

from tl_lint.base.source import CMAKE_NAME

KERNELS = ("compiler", "tilelang", "targets", "ascend", "kernels")
WRAPPERS = ("core", "kernels", "npu", "tilelang")


class Tree(NamedTuple):
    package: Path  # the `xllm` folder

    @property
    def kernels(self) -> Path:
        return self.package.joinpath(*KERNELS)

    @property
    def wrappers(self) -> Path:
        return self.package.joinpath(*WRAPPERS)

    @property
    def cmake(self) -> Path:
        return self.wrappers / CMAKE_NAME


def tree_of(path: Path, folder: tuple[str, ...]) -> Tree | None:
    """The tree in whose `folder` a file stands. xLLM's tests repeat the layout under `tests/`."""
    if path.parts[-len(folder) - 1 : -1] != folder:
        return None
    package = path.parents[len(folder)]
    return None if package.name in ("test", "tests") else Tree(package)


# Source: `render_family_registry_inc` in xllm/compiler/tilelang/targets/ascend/kernels/utils.py.
def type_prefix(kernel: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in kernel.split("_"))


def field_type(kernel: str, field: str) -> str:
    return type_prefix(kernel) + "".join("DType" if part == "dtype" else type_prefix(part) for part in field.split("_"))
