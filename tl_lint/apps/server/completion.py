"""Completion after `T.` and `T.tile.` and in an argument's string, and signature help."""

from collections.abc import Sequence
from keyword import iskeyword

from lsprotocol import types

from tl_lint.apps.server import describing
from tl_lint.apps.server.capabilities import Capabilities
from tl_lint.apps.server.cursor import OpenCall, cursor_at
from tl_lint.apps.server.reading import Reading
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.vocabulary import Word

# The dialects spell the floats of 8 bits and fewer differently.
_DTYPES = [name for name, bits in BITS.items() if bits > 8 or "float" not in name]


def completions(reading: Reading, line: int, column: int, client: Capabilities) -> list[types.CompletionItem]:
    """The client filters them by what is typed."""
    cursor = cursor_at(reading.source, line, column)
    if cursor.string is not None and cursor.calls:
        word = reading.word_at(line, cursor.calls[-1].callee)
        strings = _strings(word, _parameter(word, cursor.calls[-1])) if word else ()
        return [types.CompletionItem(each, kind=types.CompletionItemKind.EnumMember) for each in strings]
    prefix = reading.dsl_name(cursor.name.rpartition(".")[0] + ".") if "." in cursor.name else None
    if prefix is None:
        return []
    toolchains = reading.toolchains_at(line)
    items: dict[str, types.CompletionItem] = {}
    for name, word in reading.words_at(line).items():
        if name.startswith(prefix) and not describing.is_missing(word, toolchains):
            label, dot, _ = name.removeprefix(prefix).partition(".")
            item = types.CompletionItem(label, kind=types.CompletionItemKind.Module)
            if not dot:
                item.kind, item.detail = types.CompletionItemKind.Function, describing.call_form(word)
                item.documentation = describing.markup(
                    describing.description(word, toolchains), client.completes_in_markdown
                )
            items[label] = item
    return list(items.values())


def _strings(word: Word, parameter: str) -> Sequence[str]:
    return word.strings.get(parameter, _DTYPES if parameter.endswith("dtype") else ())


def signature_help(reading: Reading, line: int, column: int, client: Capabilities) -> types.SignatureHelp | None:
    """For the innermost call. Inside a call of something else, it is another server's turn."""
    call = next((each for each in reversed(cursor_at(reading.source, line, column).calls) if _is_call(each)), None)
    word = call and reading.word_at(line, call.callee)
    if not call or not word or not word.signature:
        return None
    written = {name: text for name, text in describing.parameters(word.signature).items() if text != "*"}
    label, end = describing.call_form(word), len(f"T.{word.name}(")
    parameters = []
    for name, text in written.items():
        start = label.index(text, end)
        end, about = start + len(text), describing.parameter_description(word, name)
        shown = describing.markup(about, client.signs_in_markdown) if about else None
        parameters.append(types.ParameterInformation((start, end) if client.takes_label_offsets else text, shown))
    summary = describing.markup(describing.description(word, reading.toolchains_at(line)), client.signs_in_markdown)
    name = _parameter(word, call)
    active = list(written).index(name) if name in written else len(written)  # past the end marks none
    return types.SignatureHelp([types.SignatureInformation(label, summary, parameters)], 0, active)


def _is_call(bracket: OpenCall) -> bool:
    return bool(bracket.callee) and not iskeyword(bracket.callee)


def _parameter(word: Word, call: OpenCall) -> str:
    if call.follows_keyword or not word.signature:
        return call.keyword or ""
    positional = word.signature.positional
    return positional[call.position] if call.position < len(positional) else "*"
