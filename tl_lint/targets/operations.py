"""The record that describes one device operation. Each dialect's records are in its own package."""

from collections.abc import Mapping
from enum import Enum
from types import MappingProxyType
from typing import Any, NamedTuple

from tl_lint.base.compiler_version import Version
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.toolchain import BackEnd

Dtypes = tuple[str, ...] | None  # None is unverified
_NOTHING: Mapping[Any, Any] = MappingProxyType({})
_LITERALS: dict[str, object] = {"None": None, "True": True, "False": False, "-1": -1, "0": 0, "1": 1, "2": 2}
_LITERALS |= {"8": 8, "32": 32, "128": 128}


class OpKind(Enum):
    COPY = "copy"
    GEMM = "gemm"
    TILE = "tile"
    REDUCE = "reduce"
    SET_FLAG = "set flag"
    WAIT_FLAG = "wait flag"
    SET_CROSS_FLAG = "set cross flag"
    WAIT_CROSS_FLAG = "wait cross flag"
    BARRIER = "barrier"  # barrier_all and pipe_barrier
    SYNC_ALL = "sync all"
    STORE = "store"  # `buffer[i] = value`, or an assignment to a `T.alloc_var`
    LOAD = "load"  # a value bound to a name, or elements read for a condition or a loop bound
    MODE = "mode"  # changes how later operations work
    OTHER = "other"
    UNKNOWN = "unknown"  # it may read and write every buffer that it is given


class Signature(NamedTuple):
    positional: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    keyword_only: tuple[str, ...] = ()
    takes_any_positional: bool = False
    takes_any_keyword: bool = False
    later: frozenset[str] = frozenset()  # of later revisions: accepted, but not advertised
    defaults: Mapping[str, object] = _NOTHING
    access: Mapping[str, str] = _NOTHING  # "r", "w" or "rw", for each parameter that can be a buffer
    optional_since: Mapping[str, Version] = _NOTHING


def signature(text: str, **optional_since: Version) -> Signature:
    """A word is `name[:access][=default]`. Those after `+` are later and optional, and those after `*` keywords."""
    names: list[str] = []
    access, defaults = {}, {}
    marks: dict[str, int] = {}
    for word in text.split():
        if word in ("+", "*", "..."):
            marks[word] = len(names)
            continue
        declaration, has_default, default = word.partition("=")
        name, _, mode = declaration.partition(":")
        names.append(name)
        if mode:
            access[name] = mode
        if has_default:
            defaults[name] = _LITERALS.get(default, default)
    later, keywords = marks.get("+", len(names)), marks.get("*", len(names))
    required = tuple(name for name in names[:later] if name not in defaults)
    positional, keyword_only = tuple(names[:keywords]), tuple(names[keywords:])
    return Signature(
        positional,
        required,
        keyword_only,
        "..." in marks,
        False,
        frozenset(names[later:]),
        defaults,
        access,
        optional_since,
    )


class Length(NamedTuple):
    """`factor` times the argument `measure`, or times its size, is how many elements each of `operands` must hold."""

    measure: str
    operands: tuple[str, ...]
    factor: int = 1


class Scratch(NamedTuple):
    """Hidden UB that a back end takes, as multiples of one operand's bytes."""

    operand: str
    shared: float = 0  # in the buffer that all operations share
    typed: float = 0  # in a second one, of the operand's dtype


class OpSpec(NamedTuple):
    name: str  # what follows `T.`
    summary: str
    signature: Signature
    kind: OpKind
    source: str  # the file of the dialect's repository that defines it
    spellings: tuple[str, ...] = ()  # what PyTorch, Triton and earlier revisions call it
    core: Core | None = None  # None if either can do it, or if its operands' memories decide
    pipe: str | None = None
    is_transfer: bool = False  # moves a tile between memories; a point as an operand is the tile's corner
    is_atomic: bool = False  # combines its value with what its target holds, in one step
    # For each register that it gives: "same" dtype as its first operand, "mask", "other", or the parameter that says.
    returns: tuple[str, ...] = ()
    adds_unless: str | None = None  # the switch that makes it overwrite its result, and not add to it
    # The function that gives every element of its result, from the operands that it reads, in their order. A reduction
    # folds with it. None if it may write only a part of its result, or reach past the operands as they are written.
    computes: str | None = None
    memories: Mapping[str, tuple[Memory, ...]] = _NOTHING  # where an operand must lie; UB for a vector operand

    back_ends: tuple[BackEnd, ...] = tuple(BackEnd)  # that generate code for it
    dtypes: Mapping[BackEnd, Dtypes] = _NOTHING
    scalar_dtypes: Mapping[BackEnd, Dtypes] = _NOTHING  # of the form whose `src1` is a scalar, if there is one
    one_dtype: tuple[str, ...] = ()  # operands that share one C++ template's element type
    widens: bool = False  # it also adds float16 sources into a float32 destination
    modes: Mapping[str, tuple[str, ...]] = _NOTHING  # the strings that a parameter takes
    mask: str | None = None  # the operand that holds one bit for each element

    same_size: tuple[str, ...] = ()  # sources that the front end asserts to be as large as `dst`
    length: Length | None = None  # what it does not check
    scratch: Mapping[str, Scratch] = _NOTHING  # by target
    overwrites_on_pto: str | None = None  # a source that it uses as scratch
    works_in_place: bool = True
    ignores_count_on_pto: bool = False
    is_halved: bool | None = None  # whether `threads=2` halves the size that the front end takes from its tiles
    is_estimate: bool = False  # on A2 and A3

    def like(self, name: str, summary: str, **differences: Any) -> "OpSpec":
        """Another operation of the same family."""
        return self._replace(name=name, summary=summary, spellings=())._replace(**differences)


STORE = OpSpec("store", "Writes one element", signature("dst:w value:r"), OpKind.STORE, "", pipe="s", computes="copy")
INITIAL_VALUE = STORE.like("init", "Gives a `T.alloc_var` a constant, on every core")
LOAD = OpSpec("load", "Works out a scalar", signature("value:r result"), OpKind.LOAD, "", pipe="s", computes="copy")
UNKNOWN = OpSpec("?", "A call that is not modelled", Signature(), OpKind.UNKNOWN, "")
