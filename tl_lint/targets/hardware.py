"""Memories, cores and their sizes."""

from enum import Enum


class Memory(Enum):
    GM = "gm"
    UB = "ub"
    L1 = "l1"
    L0A = "l0a"
    L0B = "l0b"
    L0C = "l0c"
    SS = "ss"  # on the 950: scalars that a block's three cores share
    SF = "sf"  # on the 950: the block scales of a tile in L0A or L0B, which take none of its room
    REGISTER = "register"  # on the 950: fragments, local arrays and vector registers
    VAR = "var"  # `T.alloc_var`: a scalar register, which takes no buffer space

    @property
    def label(self) -> str:
        return self.name


class Core(Enum):
    CUBE = "Cube"
    VECTOR = "Vector"


ON_CHIP = (Memory.UB, Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C)
CUBE_MEMORIES = frozenset({Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C})
# The copies from one core's memory to the other's, each with its writer and its reader. The fork's compiler rewrites
# them as a store to a workspace in GM and a load.
CROSSINGS: dict[tuple[Memory | None, Memory | None], tuple[Core, Core]] = {
    (Memory.L0C, Memory.UB): (Core.CUBE, Core.VECTOR),
    (Memory.UB, Memory.L1): (Core.VECTOR, Core.CUBE),
}

BLOCK_BYTES = 32  # the unit of on-chip addresses and row gaps
FRACTAL_ROWS = 16  # docs/api_docs/T.gemm_v0.md: a fractal, the Cube's unit, is 16 rows of 32 bytes
VECTOR_CORES_PER_BLOCK = 2
MAX_BLOCKS = 65_535  # in one launch
CUBE_CORES = 24  # on A2/A3, from upstream's performance guide; some parts have 20

# The limits of src/transform/ascend_memory_planning.cc, which it applies on every platform.
PLANNER_CAPACITY = dict(zip(ON_CHIP, (196_352, 524_032, 65_536, 65_536, 131_072), strict=True))
# src/target/codegen_ascend.cc
_A5_COMPILER_CAPACITY = dict(zip(ON_CHIP, (262_144, 524_032, 65_536, 65_536, 262_144), strict=True))
# pto-isa, include/pto/common/buffer_limits.hpp
_PHYSICAL_CAPACITY = dict(zip(ON_CHIP, (196_608, 524_288, 65_536, 65_536, 131_072), strict=True))
_A5_PHYSICAL_CAPACITY = dict(zip(ON_CHIP, (262_144, 524_288, 65_536, 65_536, 262_144), strict=True))

PLATFORM_950 = "950"
# Mainline TileLang 0.1.16, src/ascend/target_utils.h
_950_CAPACITY = dict(zip((*ON_CHIP, Memory.SS), (253_952, 524_288, 65_536, 65_536, 262_144, 3_072), strict=True))
SIMT_RESERVE = 32_768  # of UB, in a kernel that has a `T.SimtVF`


def memories_of(platform: str | None) -> tuple[Memory, ...]:
    return tuple(_950_CAPACITY) if platform == PLATFORM_950 else ON_CHIP


def capacity(memory: Memory, platform: str) -> int:
    """The bytes that the compiler sets aside for a core's buffers."""
    if platform == PLATFORM_950:
        return _950_CAPACITY[memory]
    return (_A5_COMPILER_CAPACITY if platform == "A5" else PLANNER_CAPACITY)[memory]


def physical_capacity(memory: Memory, platform: str) -> int:
    return (_A5_PHYSICAL_CAPACITY if platform == "A5" else _PHYSICAL_CAPACITY)[memory]
