import ast
import re
from collections.abc import Iterator

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.calls import Call
from tl_lint.readers.program import Program
from tl_lint.readers.subjects import fork_kernels, programs
from tl_lint.readers.tilelang.api import Api, api_of, has_known_api
from tl_lint.targets.fork import OPERATIONS
from tl_lint.targets.fork.exports import ADVICE, GPU_ONLY, RENAMED
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel
from .._rule import Fix, Report, Rule, Safety, Severity
from ._calls import place_of, renaming_fix


def check(program: Program) -> Iterator[Report]:
    for kernel in program.kernels:
        if kernel.toolchain.is_950 and has_known_api(kernel):
            yield from _on_950(kernel)
    forks = program.document.model(fork_kernels)
    if not forks:
        return
    api = api_of(forks[0])
    names = set[str]().union(*[kernel.call_names for kernel in forks])
    suspects = {name for name in names - {"range"} if _is_suspect(api, name)}
    for kernel in forks:
        calls = [call for call in kernel.calls if call.name in suspects] if suspects else []
        calls += [call for loop in kernel.loops if (call := loop.call) and _is_range_of_the_dsl(call)]
        for call in calls:
            if not api.has(call.name) or _is_scalar_function_on_tiles(call):
                yield from _check_call(api, call, place_of(kernel, call))
    if _has_only(program, forks):
        in_host_code = program.machine.external_calls
        paths = {
            path
            for path in {call.path for call in in_host_code}
            if path.startswith("T.") and _is_suspect(api, path[2:])
        }
        for path, args, keywords, site, _ in in_host_code if paths else ():
            if path in paths and isinstance(site.node, ast.Call):
                yield from _check_call(api, Call(path[2:], args, keywords, site, None), site.at(site.node.func))


def _on_950(kernel: TracedKernel) -> Iterator[Report]:
    """A name that resembles none of either dialect may come from a later version."""
    from tl_lint.targets.mainline import exports

    api = api_of(kernel)
    missing = {name for name in kernel.call_names if not api.has(name.removesuffix("[]"))}
    for call in [call for call in kernel.calls if call.name in missing]:
        name, site, meant = call.name, place_of(kernel, call), exports.RENAMED.get(call.name)
        advice = f"Use `T.{meant}`." if meant else exports.ADVICE.get(name.partition(".")[0]) or _resembling(api, name)
        if advice and not _is_probed(site, name):
            yield Report(site, f"`T.{name}` does not exist in {api.label}. {advice}", _fix(api, call, site, meant))


def _is_suspect(api: Api, name: str) -> bool:
    return (name not in OPERATIONS and f"tile.{name}" in OPERATIONS) or not api.has(name)


def _is_range_of_the_dsl(call: Call) -> bool:
    """Written `T.range`, rather than the built-in."""
    return call.name == "range" and isinstance(getattr(call.site.node, "func", None), ast.Attribute)


def _has_only(program: Program, forks: list[TracedKernel]) -> bool:
    """False if kernels of another dialect are in view: their factories may use that dialect's names."""
    definitions = {kernel.specialisation.prim_func.function.node for kernel in forks}
    return all(each.function.node in definitions for each in program.dsl.prim_funcs)


def _check_call(api: Api, call: Call, site: Site) -> Iterator[Report]:
    name = call.name.removesuffix("[]")
    if name == "range" and not isinstance(site.node, ast.Attribute):
        return  # the built-in
    if api.has(name):
        if _is_scalar_function_on_tiles(call):
            message = f"`T.{name}` works on scalars. For tiles, use `T.tile.{name}`."
            yield Report(site, message, _fix(api, call, site, f"tile.{name}"))
        return
    if _is_probed(site, name):
        return
    meant = _counterpart(api, name)
    advice = f"Use `T.{meant}`." if meant else ADVICE.get(name) or _guess(api, name)
    yield Report(site, f"`T.{name}` does not exist in {api.label}. {advice}", _fix(api, call, site, meant))


def _is_scalar_function_on_tiles(call: Call) -> bool:
    """As in revisions before `T.tile`: `T.exp(dst, src)`."""
    if call.name in OPERATIONS or call.name in GPU_ONLY or f"tile.{call.name}" not in OPERATIONS:
        return False
    return len(call.args) > 1 and isinstance(call.args[0], Buffer)


def _is_probed(site: Site, name: str) -> bool:
    """`hasattr(T.tile, "name")` somewhere in the file: it is written for several versions."""
    return bool(re.search(rf"""hasattr\([\w.]+,\s*["']{re.escape(name.rpartition(".")[2])}["']""", site.source.text))


def _counterpart(api: Api, name: str) -> str | None:
    bare = name.removeprefix("tile.")
    candidates = [RENAMED.get(name), RENAMED.get(f"tile.{name}"), f"tile.{name}", bare if bare in OPERATIONS else None]
    candidates += [each for each in api.names if each.lower() == name.lower()]
    return None if name in ADVICE else next((each for each in candidates if each and each in api.names), None)


def _resembling(api: Api, name: str) -> str | None:
    from difflib import get_close_matches

    head, dot, tail = name.rpartition(".")
    siblings = [each.rpartition(".")[2] for each in api.names if each.rpartition(".")[0] == head]
    if close := get_close_matches(tail, siblings, n=1, cutoff=0.8):
        return f"Did you mean `T.{head}{dot}{close[0]}`?"
    return None


def _guess(api: Api, name: str) -> str:
    if close := _resembling(api, name):
        return close
    return "Check the spelling." if api.is_configured else "If your tilelang has it, point `tilelang-path` there."


def _fix(api: Api, call: Call, site: Site, meant: str | None) -> Fix | None:
    if not meant or call.name.endswith("[]") or api.refusal(meant, call) or site.source is not call.site.source:
        return None
    return renaming_fix(site, call.name, meant, Safety.SAFE)


_EXAMPLE = """
    x_ub = T.alloc_ub((64, 128), "float32")
    T.copy(X, x_ub)
    T.tile.{}(x_ub, x_ub)
    T.copy(x_ub, Y)
"""

RULE = Rule(
    code="TL510",
    name="unknown-api",
    severity=Severity.ERROR,
    summary="A `T.*` function does not exist in the kernel's dialect",
    reason="""
        Names from Triton (`log` for `ln`), from GPU TileLang (`T.fill`, `T.alloc_local`, `T.dynamic`) and from early
        revisions (`T.add` for `T.tile.add`) are common in ported kernels. The rule knows what 0.1.4 exports and what
        later revisions are known to add. For anything newer, set `tilelang-path`; inside a tilelang-ascend checkout,
        its own additions are known without that.

        In the 950 dialect it reports the fork's names, and near misses of those that TileLang 0.1.16 has.
    """,
    evidence="`dir(tilelang.language)` and `dir(tilelang.language.tile)` of tilelang-ascend 0.1.4.",
    bad=in_kernel(_EXAMPLE.format("log")),
    good=in_kernel(_EXAMPLE.format("ln")),
    subjects=programs,
    holds_for=FORK_AND_950,
    check=check,
    fix=Safety.SAFE,
)
