"""What compiles a kernel: the dialect, its compiler's version, the back end and the platform."""

from enum import Enum
from typing import NamedTuple

from tl_lint.base.compiler_version import Version

DEFAULT_PLATFORM = "A3"  # what `platform="auto"` falls back to (tilelang/utils/target.py)
DEFAULT_TARGET = "ascendc"
TARGET_950 = "ascend"  # mainline's back end that writes C++


class Dialect(Enum):
    FORK = "tilelang-ascend"
    MAINLINE_950 = "mainline Ascend 950"
    NPUIR = "npuir"
    GPU = "GPU"


class BackEnd(Enum):
    ASCENDC = "`ascendc`"  # builds for A2 and A3 only (tilelang/jit/adapter/libgen.py)
    PTO = "`pto` for A2/A3"
    PTO_A5 = "`pto` for A5"


class Toolchain(NamedTuple):
    """None stands for a choice that the code makes out of sight."""

    dialect: Dialect = Dialect.FORK
    version: Version | None = None
    target: str | None = DEFAULT_TARGET
    platform: str | None = DEFAULT_PLATFORM
    target_is_assumed: bool = False  # no compilation is in view and nothing is configured
    platform_is_assumed: bool = False  # neither the code nor the configuration names one
    lacks_from: Version | None = None  # a checkout may have any change between `version` and this one

    @property
    def is_950(self) -> bool:
        return self.dialect is Dialect.MAINLINE_950

    @property
    def back_ends(self) -> tuple[BackEnd, ...]:
        """Those that may compile the kernel. A5 implies `pto`, since `ascendc` cannot build for it."""
        if self.platform == "A5":
            return (BackEnd.PTO_A5,)
        if self.target == "pto":
            return (BackEnd.PTO, BackEnd.PTO_A5) if self.platform is None else (BackEnd.PTO,)
        return (BackEnd.ASCENDC,) if self.target == "ascendc" and not self.target_is_assumed else tuple(BackEnd)

    def is_at_least(self, version: Version) -> bool | None:
        if self.version is None or (self.lacks_from and self.version < version < self.lacks_from):
            return None
        return self.version >= version


class Toolchains(NamedTuple):
    """The toolchains that a rule or a fact holds for. A field that is left out sets no limit."""

    dialects: tuple[Dialect, ...] = (Dialect.FORK,)
    target: str | None = None
    mended_in: Version | None = None  # the first version without the defect

    def include(self, toolchain: Toolchain) -> bool:
        """An unknown target is not the one named. An unknown version may still have the defect."""
        if self.mended_in and toolchain.is_at_least(self.mended_in):
            return False
        return toolchain.dialect in self.dialects and self.target in (None, toolchain.target)


FORK = Toolchains()
FORK_ON_ASCENDC = Toolchains(target="ascendc")
FORK_ON_PTO = Toolchains(target="pto")
ASCEND_950 = Toolchains((Dialect.MAINLINE_950,))
FORK_AND_950 = Toolchains((Dialect.FORK, Dialect.MAINLINE_950))
ASCEND = Toolchains((Dialect.FORK, Dialect.MAINLINE_950, Dialect.NPUIR))
