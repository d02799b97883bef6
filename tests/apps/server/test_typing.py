"""Drives one server with the client of pytest-lsp, which declares what Neovim 0.11 does and holds replies to it."""

import asyncio
import shutil

import pytest
from lsprotocol import types
from pygls.workspace import PositionCodec, TextDocument

from tests.harness import SAMPLES
from tests.project import TL_LINT

pytest_lsp = pytest.importorskip("pytest_lsp")
pytestmark = pytest.mark.filterwarnings("error::pytest_lsp.LspSpecificationWarning")

TEXT = """\
import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=[-1])
def twice(rows, dtype="float32"):
    @T.prim_func
    def main(X: T.Tensor((rows, 128), dtype), Y: T.Tensor((rows, 128), dtype)):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            x_ub = T.alloc_ub((rows, 128), dtype)  # 一块 😀
            T.copy(X[0, 0], x_ub)
            T.tile.add(x_ub, x_ub, x_ub)
            HERE
            T.copy(x_ub, Y[0, 0])

    return main


twice(64)
"""
WHOLE = types.Range(types.Position(0, 0), types.Position(999, 0))


class Buffer:
    """An open file. `|` in a text marks the cursor."""

    def __init__(self, loop, client, path):
        self.wait = lambda request: loop.run_until_complete(asyncio.wait_for(request, 120))
        self.client, self.uri, self.version = client, path.as_uri(), 0
        self.item = types.TextDocumentIdentifier(self.uri)

    def type(self, text):
        before = text.partition("|")[0]
        self.cursor = types.Position(before.count("\n"), len(before.rpartition("\n")[2].encode()))  # UTF-8 is agreed
        self.text, self.version = text.replace("|", ""), self.version + 1
        self.wait(self._send())
        return self

    async def _send(self):
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "python", self.version, self.text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            item = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = types.TextDocumentContentChangeWholeDocument(self.text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(item, [change]))

    def line(self, line, text=TEXT):
        return self.type(text.replace("HERE", line))

    def hover(self):
        found = self.wait(self.client.text_document_hover_async(types.HoverParams(self.item, self.cursor)))
        return found and found.contents.value

    def completions(self):
        found = self.wait(self.client.text_document_completion_async(types.CompletionParams(self.item, self.cursor)))
        return {item.label: item for item in found}

    def signature(self):
        """The label, and the active parameter."""
        found = self.wait(
            self.client.text_document_signature_help_async(types.SignatureHelpParams(self.item, self.cursor))
        )
        if found is None:
            return None
        (only,) = found.signatures
        active = only.parameters[found.active_parameter :][:1]
        return only.label, only.label[slice(*active[0].label)] if active else None

    def hints(self):
        found = self.wait(self.client.text_document_inlay_hint_async(types.InlayHintParams(self.item, WHOLE)))
        return [(hint.position.line, hint.position.character, hint.label) for hint in found]

    def lenses(self):
        return self.wait(self.client.text_document_code_lens_async(types.CodeLensParams(self.item)))

    def actions(self):
        context = types.CodeActionContext([], trigger_kind=types.CodeActionTriggerKind.Automatic)
        request = types.CodeActionParams(self.item, types.Range(self.cursor, self.cursor), context)
        return {action.title: action for action in self.wait(self.client.text_document_code_action_async(request))}

    def codes(self):
        self.actions()  # its reply follows the diagnostics
        return [each.code for each in self.client.diagnostics[self.uri]]

    def apply(self, action):
        document = TextDocument(self.uri, self.text, position_codec=PositionCodec(types.PositionEncodingKind.Utf8))
        for edit in sorted(action.edit.changes[self.uri], key=lambda edit: edit.range.start, reverse=True):
            document.apply_change(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
        return self.type(document.source)


@pytest.fixture(scope="module")
def connection():
    loop = asyncio.new_event_loop()
    client = loop.run_until_complete(pytest_lsp.ClientServerConfig([*TL_LINT, "server"]).start())
    client.refreshes = []
    client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)(lambda *_: client.refreshes.append("hints"))
    capabilities = pytest_lsp.client_capabilities("neovim@v0.11")
    loop.run_until_complete(client.initialize_session(types.InitializeParams(capabilities)))
    yield loop, client
    loop.run_until_complete(client.shutdown_session())
    loop.run_until_complete(client.stop())
    loop.close()


@pytest.fixture
def buffer(connection, project):
    return Buffer(*connection, project.root / "kernel.py")


def test_hover_gives_an_operations_signature_dtypes_core_and_pipe(buffer):
    assert buffer.line("T.tile.e|xp(x_ub, x_ub)").hover() == (
        "```python\nT.tile.exp(dst, src0)\n```\n\n`dst = exp(src0)`\n\n- Vector core, pipe `v`\n"
        "- Dtypes on `ascendc`: float16, float32\n- `dst` and `src0` have one dtype"
    )
    assert "- UB to GM, Vector core, pipe `mte3`" in buffer.line("T.co|py(x_ub, Y)").hover()
    assert "- Cube core, pipe `m`\n- Dtypes on `ascendc`: float16, bfloat16" in buffer.line("T.gemm_v0|(").hover()


def test_hover_on_a_cast_names_what_its_source_cannot_become(buffer):
    line = "T.tile.ca|st(x_ub, x_ub, 'CAST_NONE', 128)"
    facts = buffer.line(line).hover().splitlines()
    assert [each for each in facts if "one step" in each] == ["- A2 and A3 cannot convert float32 to int8 in one step"]
    assert "one step" not in buffer.line(line, TEXT.replace("out_idx=[-1]", "target='pto', platform='A5'")).hover()


def test_completion_of_a_dtype(buffer):
    assert {"float16", "bfloat16", "int8"} <= buffer.line('y = T.alloc_ub((8, 64), "|').completions().keys()
    assert buffer.line('y = T.alloc_ub("|').completions() == {}


def test_the_kernels_own_toolchain_decides(buffer):
    on_a5 = TEXT.replace("out_idx=[-1]", "target='pto', platform='A5'")
    assert "bfloat16" not in buffer.line("T.tile.add|").hover()
    assert "Dtypes on `pto` for A5: float16, float32, bfloat16" in buffer.line("T.tile.add|", on_a5).hover()
    assert "Not available on `pto` for A5" in buffer.line("T.tile.sin|(x_ub, ", on_a5).hover()
    assert "sin" not in buffer.line("T.tile.|", on_a5).completions()
    assert "sin" in buffer.line("T.tile.|").completions()


def test_completion_after_the_module_and_its_member(buffer):
    top = buffer.line("T.|").completions()
    assert {"copy", "alloc_ub", "Kernel", "tile", "ceildiv"} <= top.keys()
    assert top.keys().isdisjoint({"add", "tile.add", "gemm", "sync_threads"})
    tile = buffer.line("y = '😀'; T.tile.ca|").completions()
    assert (tile["cast"].detail, "copy" in tile) == ("T.tile.cast(dst, src, mode, count)", False)
    assert "Vector core" in tile["cast"].documentation.value


@pytest.mark.parametrize("line", ["x_ub.|", "X.T.|", "# T.|", "print('T.|", "T.copy.|", "T|", "1.|", "T.copy('|"])
def test_no_completion_elsewhere(buffer, line):
    assert buffer.line(line).completions() == {}


def test_completion_of_a_mode_or_a_pipe(buffer):
    assert "CAST_RINT" in buffer.line('T.tile.cast(x_ub[0, :], x_ub, "|').completions()
    assert list(buffer.line("T.tile.compare(a, b, mode='|')").completions())[:2] == ["EQ", "NE"]
    assert "mte2" in buffer.line('T.set_flag("v", "m|').completions()


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("from tilelang import language as tl", "tl.tile"),
        ("import tilelang.language", "tilelang.language.tile"),
        ("import tilelang as tl", "tl.language.tile"),
        ("from tilelang.language import (\n    tile as vector,  # 向量\n)", "vector"),
        ("from tilelang.language import *", "tile"),
    ],
)
def test_any_import_in_a_file_that_has_no_kernel_yet(buffer, statement, name):
    assert "add" in buffer.type(f"{statement}\r\n\r\ndef main(:\r\n    {name}.|").completions()


def test_the_950_dialect_has_its_own_words(buffer):
    text = TEXT.replace("tilelang.language", "tilelang.ascend.language").replace(
        ", is_npu=True) as (cid, vid", ") as (cid"
    )
    text = text.replace("alloc_ub", "alloc_shared").replace("T.tile.add(x_ub, x_ub, x_ub)", "pass")
    top = buffer.line("T.|", text).completions()
    assert ({"simd", "SimdVF", "alloc_l1", "gemm"} - top.keys(), {"tile", "gemm_v0"} & top.keys()) == (set(), set())
    assert buffer.line("T.simd.vmuls(a, |", text).signature()[1] == "scalar"
    assert "Cube core, pipe `m`\n- It accumulates in float32" in buffer.line("T.gemm|(", text).hover()
    assert "The dtype comes first" in buffer.line("T.Cast|(", text).hover()
    assert "vld" in buffer.type("import tilelang.ascend.language as T\nT.simd.|").completions()


def test_figures_of_the_950_dialect_count_its_versions(buffer):
    buffer.type((SAMPLES / "ascend950/versions_overflow_bad.py").read_text().replace("first_ub =", "first_ub| ="))
    assert "98,304 of 253,952 bytes (38.7% of UB on 950), in 3 pipeline copies\n" in buffer.hover()
    assert buffer.lenses()[0].command.title == "UB 294,912 of 253,952 bytes (116%, does not fit)"


def test_a_gpu_kernel_and_another_library_get_nothing(buffer):
    gpu = TEXT.replace(", is_npu=True", "").replace("alloc_ub", "alloc_shared").replace("T.tile.add", "T.gemm")
    assert (buffer.line("T.|", gpu).completions(), buffer.lenses(), buffer.hints()) == ({}, (), [])
    assert buffer.type("import torchvision.transforms as T\nT.|").completions() == {}


@pytest.mark.parametrize(
    ("line", "active"),
    [
        ("T.tile.cast(|", "dst"),
        ("T.tile.cast(x_ub[0, |", "dst"),
        ("T.tile.cast(x_ub[0, :], f(1, 2), |", "mode"),
        ("T.tile.cast(x_ub,  # one, two)\n x_ub, 'a, (b', |)", "count"),
        ("T.tile.cast(x_ub, count=|", "count"),
        ("T.tile.cast(x_ub, x_ub == |", "src"),
        ("T.tile.cast(x_ub, count=1, |", None),
        ("T.tile.cast(1, 2, 3, 4, |", None),
    ],
)
def test_signature_help_follows_the_argument(buffer, line, active):
    assert buffer.line(line).signature() == ("T.tile.cast(dst, src, mode, count)", active)


def test_signature_help_is_for_the_innermost_open_call(buffer):
    assert buffer.line("T.copy(X[T.ceildiv(rows, |").signature() == ("T.ceildiv(lhs, rhs)", "rhs")
    assert buffer.line("T.reduce_sum(a, b, |").signature()[1] == "dim=-1"
    assert [buffer.line(line).signature() for line in ("T.copy(a, b)|", "T.copy(len(|")] == [None, None]


@pytest.mark.parametrize("line", ["pass", "T.tile.", "T.copy(x_ub[0, ", "for i in T.ser", "y = 'open", "  if"])
def test_hints_and_the_lens_hold_while_a_line_is_half_typed(buffer, line):
    assert buffer.line(line).hints() == [(9, 49, "32,768 bytes of UB")]
    (lens,) = buffer.lenses()
    assert (lens.range.start.line, lens.command.title) == (7, "UB 32,768 of 196,352 bytes (17%)")


def test_a_buffer_is_known_on_the_line_that_is_half_typed(buffer):
    assert "x_ub: UB, [64, 128], float32" in buffer.line("T.tile.exp(x_u|b, ").hover()


def test_several_specialisations_give_a_range_and_the_most(buffer):
    assert buffer.line("pass", TEXT + "twice(512)\n").hints() == [(9, 49, "32,768 to 262,144 bytes of UB")]
    (lens,) = buffer.lenses()
    assert lens.command.title == "UB 262,144 of 196,352 bytes (134%, does not fit) (the most of 2 specialisations)"
    request = types.ExecuteCommandParams(lens.command.command, lens.command.arguments)
    buffer.wait(buffer.client.workspace_execute_command_async(request))
    assert "with rows=512" in buffer.client.messages[-1].message


def test_a_caller_on_disk_gives_sizes_to_a_half_typed_file(project, buffer):
    project.write("model.py", "from kernel import twice\ntwice(8)\n")
    assert buffer.line("T.tile.", TEXT.replace("twice(64)", "")).hints() == [(9, 49, "4,096 bytes of UB")]


def test_figures_follow_a_caller_that_is_edited(connection, project, buffer):
    assert buffer.line("pass", TEXT.replace("twice(64)", "")).hints() == []
    refreshes = len(buffer.client.refreshes)
    Buffer(*connection, project.root / "test_kernel.py").type("from kernel import twice\ntwice(8)\n").codes()
    assert (buffer.hints(), len(buffer.client.refreshes) > refreshes) == ([(9, 49, "4,096 bytes of UB")], True)


def test_a_quick_fix_mends_its_diagnostic(buffer):
    assert "TL510" in buffer.line("y = '😀'; T.tile.maximum(x_ub, x_ub, x_ub)|").codes()
    fix = next(action for title, action in buffer.actions().items() if "(TL510" in title)
    assert "y = '😀'; T.tile.max(x_ub, x_ub, x_ub)\n" in buffer.apply(fix).text
    assert "TL510" not in buffer.codes()


def test_a_conversion_is_resolved_into_a_new_file(connection, project):
    folder = shutil.copytree(SAMPLES / "operators/softsign", project.root / "softsign")
    buffer = Buffer(*connection, folder / "softsign.py").type((folder / "softsign.py").read_text() + "|")
    action = buffer.wait(buffer.client.code_action_resolve_async(buffer.actions()["Merge into example"]))
    created, filled = action.edit.document_changes
    assert (created.uri, "def softsign(" in filled.edits[0].new_text) == (
        (folder / "example_softsign.py").as_uri(),
        True,
    )
