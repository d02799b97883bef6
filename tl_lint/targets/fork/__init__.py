"""tilelang-ascend 0.1.4. Later parameters are from `docs/api_docs/` and `operation_config.h` of later revisions."""

from tl_lint.targets.fork import control, cube, experimental, vector
from tl_lint.targets.fork.frames import FRAMES_AND_ALLOCATORS

OPERATIONS = {spec.name: spec for family in (cube, vector, experimental, control) for spec in family.OPERATIONS}
SIGNATURES = FRAMES_AND_ALLOCATORS | {name: spec.signature for name, spec in OPERATIONS.items()}
