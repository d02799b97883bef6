"""An operation in words, from its `OpSpec`. The text is Markdown that also reads well as it is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lsprotocol import types

from tl_lint.base.wording import listed
from tl_lint.ir.kernel import Op
from tl_lint.targets.fork.vector import INDIRECT_CONVERSIONS
from tl_lint.targets.operations import Dtypes, OpKind, OpSpec, Signature
from tl_lint.targets.toolchain import BackEnd, Toolchain
from tl_lint.targets.vocabulary import Word

_ACCESS = {"r": "Read", "w": "Written", "rw": "Read and written"}


def markup(text: str, as_markdown: bool) -> types.MarkupContent:
    if as_markdown:
        return types.MarkupContent(types.MarkupKind.Markdown, text)
    lines = [line.replace("`", "") for line in text.split("\n") if not line.startswith("```")]
    return types.MarkupContent(types.MarkupKind.PlainText, "\n".join(lines))


def parameters(signature: Signature) -> dict[str, str]:
    """As a `def` would write each, without those of later revisions."""

    def written(name: str) -> str:
        if name in signature.required:
            return name
        default = signature.defaults.get(name, "")
        if isinstance(default, str):
            default = "..." if not default else default if default.isdigit() else f'"{default}"'
        return f"{name}={default}"

    positional, keywords = (
        {name: written(name) for name in names if name not in signature.later}
        for names in (signature.positional, signature.keyword_only)
    )
    star = {"*": "*args"} if signature.takes_any_positional else {"*": "*"} if keywords else {}
    return positional | star | keywords


def call_form(word: Word) -> str:
    return f"T.{word.name}({', '.join(parameters(word.signature).values()) if word.signature else '...'})"


def back_ends_of(toolchains: Sequence[Toolchain]) -> list[BackEnd]:
    return list(dict.fromkeys(each for toolchain in toolchains for each in toolchain.back_ends))


def is_missing(word: Word, toolchains: Sequence[Toolchain]) -> bool:
    back_ends = back_ends_of(toolchains)
    return bool(word.spec and back_ends) and not any(each in word.spec.back_ends for each in back_ends if word.spec)


def description(word: Word, toolchains: Sequence[Toolchain], uses: Sequence[Op] = ()) -> str:
    """`uses` are the operations at the cursor, whose operands decide the core and the pipe of a copy."""
    facts = [*_facts(word.spec, back_ends_of(toolchains), uses)] if word.spec else []
    facts += [f"`{name}` is {_quoted(strings)}" for name, strings in word.strings.items()]
    summary = f"`{word.summary}`" if "= " in word.summary and "`" not in word.summary else word.summary
    return "\n\n".join(filter(None, [summary, "\n".join(f"- {fact}" for fact in facts)]))


def parameter_description(word: Word, name: str) -> str | None:
    access = word.signature and word.signature.access.get(name)
    parts = [_ACCESS[access]] if access else []
    if word.spec and name in word.spec.memories:
        parts.append(f"in {listed(each.label for each in word.spec.memories[name])}")
    if name in word.strings:
        parts.append(_quoted(word.strings[name]))
    return ", ".join(parts) or None


def _quoted(strings: Sequence[str]) -> str:
    return listed(f'`"{each}"`' for each in strings)


def _facts(spec: OpSpec, back_ends: list[BackEnd], uses: Sequence[Op]) -> Iterator[str]:
    yield from dict.fromkeys(filter(None, map(_placement, uses) if uses else [_placement(spec)]))
    for back_end in back_ends:
        if back_end not in spec.back_ends:
            yield f"Not available on {back_end.value}"
        elif back_end in spec.dtypes:
            tiles, scalars = _dtypes(spec.dtypes, back_end), _dtypes(spec.scalar_dtypes or spec.dtypes, back_end)
            yield f"Dtypes on {back_end.value}: {tiles}" + f"; with a scalar `src1`: {scalars}" * (scalars != tiles)
    if spec.kind is OpKind.GEMM:
        yield "It accumulates in float32, or in int32 for int8 inputs"
    if spec.name == "tile.cast" and {*back_ends} - {BackEnd.PTO_A5}:
        yield from _conversions(uses)
    if len(spec.one_dtype) > 1 and not spec.widens:
        yield f"{listed((f'`{name}`' for name in spec.one_dtype), 'and')} have one dtype"
    if places := [f"`{name}` in {listed(each.label for each in its)}" for name, its in spec.memories.items()]:
        yield ", ".join(places)
    if spec.adds_unless:
        yield f"It adds to its result unless `{spec.adds_unless}` is true"
    if not spec.works_in_place:
        yield "The result must not be the source"


def _conversions(uses: Sequence[Op]) -> Iterator[str]:
    """Those that take several steps: from the dtypes at the cursor, if they are known."""
    sources = {op.source.buffer.dtype for op in uses if op.source} - {None}
    targets: dict[str, list[str]] = defaultdict(list)
    for source, target in INDIRECT_CONVERSIONS:
        if not sources or source in sources:
            targets[source].append(target)
    for source, its in targets.items():
        yield f"A2 and A3 cannot convert {source} to {listed(its)} in one step"


def _dtypes(table: Mapping[BackEnd, Dtypes], back_end: BackEnd) -> str:
    return ", ".join(table.get(back_end) or ("not verified",))


def _placement(op: Op | OpSpec) -> str:
    parts = [f"{op.core.value} core"] if op.core else []
    parts += [f"pipe `{op.pipe}`"] if op.pipe else []
    if isinstance(op, Op) and op.spec.is_transfer and op.source and op.target:
        source, target = op.source.buffer.memory, op.target.buffer.memory
        parts[:0] = [f"{source.label} to {target.label}"] if source and target else []
    return ", ".join(parts) or ("Its operands' memories decide the core and the pipe" * _is_transfer(op))


def _is_transfer(op: Op | OpSpec) -> bool:
    return (op.spec if isinstance(op, Op) else op).is_transfer
