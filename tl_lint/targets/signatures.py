"""How the functions of `T` may be called in tilelang-ascend 0.1.4, and with the keywords that later revisions add."""

from __future__ import annotations

from typing import NamedTuple

from tl_lint.targets.operations import OPERATIONS, Operation


class Signature(NamedTuple):
    positional: tuple[str, ...]
    required: tuple[str, ...]
    keyword_only: tuple[str, ...] = ()
    takes_any_positional: bool = False
    takes_any_keyword: bool = False
    later: frozenset[str] = frozenset()  # accepted, but not advertised


_SHAPE_AND_DTYPE = ("shape", "dtype")
_RANGE = Signature(("start", "stop"), ("start",), ("annotations",))

# tilelang/language/{allocate,kernel,parallel,persistent,pipeline,warpgroup,__init__}.py and tir/ir.py
_FRAMES_AND_ALLOCATORS = {
    **{f"alloc_{name}": Signature(_SHAPE_AND_DTYPE, _SHAPE_AND_DTYPE) for name in ("ub", "L1", "L0A", "L0B", "L0C")},
    **dict.fromkeys(("alloc_shared", "alloc_fragment"), Signature((*_SHAPE_AND_DTYPE, "scope"), _SHAPE_AND_DTYPE)),
    "alloc_var": Signature(("dtype",), ("dtype",), ("scope", "init"), takes_any_positional=True),
    **dict.fromkeys(("serial", "unroll", "vectorized"), _RANGE),
    "Parallel": Signature((), (), ("coalesced_width",), takes_any_positional=True),
    "Pipelined": Signature(
        ("start", "stop", "num_stages", "order", "stage", "sync", "group", "cross_interval"), ("start",)
    ),
    "Persistent": Signature(("domain", "wave_size", "index", "group_size"), ("domain", "wave_size", "index")),
    "Kernel": Signature((), (), ("threads", "is_cpu", "prelude", "is_npu", "pipeline"), takes_any_positional=True),
    "Scope": Signature(("name",), ("name",)),
    "annotate_address": Signature(("address_map",), ("address_map",)),
    "use_swizzle": Signature(
        ("cid", "m", "n", "k", "block_m", "block_n", "off", "dir", "in_loop"),
        ("cid", "m", "n", "k", "block_m", "block_n"),
    ),
}


def _of_operation(name: str, operation: Operation) -> Signature:
    parameters, later = operation.parameters, operation.later
    keyword_only = ("tmp",) if "tmp" in later and name != "copy" else ()
    required = tuple(each for each in parameters if each not in operation.defaults and each not in later)
    positional = tuple(each for each in parameters if each not in keyword_only)
    return Signature(positional, required, keyword_only, takes_any_positional=name == "printf", later=later)


SIGNATURES = _FRAMES_AND_ALLOCATORS | {name: _of_operation(name, each) for name, each in OPERATIONS.items()}
