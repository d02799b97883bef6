"""The Ascend 950 dialect of mainline TileLang 0.1.16. Only a file that is written in it imports this package."""

from tl_lint.targets.mainline import control, simd, tiles, vmi
from tl_lint.targets.mainline.frames import FRAMES_AND_ALLOCATORS

OPERATIONS = {spec.name: spec for family in (tiles, control, simd, vmi) for spec in family.OPERATIONS}
SIGNATURES = FRAMES_AND_ALLOCATORS | {name: spec.signature for name, spec in OPERATIONS.items()}
