from collections.abc import Iterator

from tl_lint.base.source import Place
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE, AUTO_CV_SYNC, AUTO_SCHEDULE, AUTO_SYNC, KEYS, OTHER_KEYS
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, kernels
from .._rule import Report, Rule, Safety, Severity
from ._support import configured, replace_string

_BODY = """
    tile = T.alloc_ub((32, 128), "float32")
    T.copy(X[vid * 32, 0], tile)
    T.copy(tile, Y[vid * 32, 0])
"""
_MEMBERS = KEYS | OTHER_KEYS
_NAMESPACES = ("tl.", "tir.", "cuda.", "relay.", "relax.")
_MEANT = {"tl.ascend_auto_cv_sync": AUTO_CV_SYNC, "enable_auto_sync": AUTO_SYNC}


def _nearest(word: str, candidates: list[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, candidates, n=1, cutoff=0.9)), None)


def check(kernel: TracedKernel) -> Iterator[Report]:
    """A key that resembles no known one may come from a later revision, and is left alone."""
    for key in kernel.options.pass_configs or ():
        if kernel.toolchain.is_950:
            yield from _on_950(kernel, key)
            continue
        member = key.removeprefix("PassConfigKey.")
        if key in _MEMBERS.values() or (member != key and member in _MEMBERS):
            continue
        site, place = kernel.options.key_site(key), _place(kernel, key)
        if member != key:
            meant = "TL_ASCEND_AUTO_CV_SYNC" if "CROSS_CORE_SYNC" in member else _nearest(member, list(_MEMBERS))
            if meant and not member.startswith(f"{meant}_"):
                yield Report(place, f"`PassConfigKey` has no member `{member}`. Write `{meant}`.")
            continue
        meant = _MEANT.get(key) or _MEMBERS.get(key.upper()) or _nearest(key, list(_MEMBERS.values()))
        if meant and not key.startswith(f"{meant}_"):
            fix = replace_string(site, meant, Safety.UNSAFE) if place is site else None
            yield Report(place, f'The compiler has no pass config {key!r}. Write "{meant}".', fix)
        elif not key.startswith(_NAMESPACES):
            yield Report(place, f"The compiler has no pass config {key!r}. Use a member of `tilelang.PassConfigKey`.")


def _place(kernel: TracedKernel, key: str) -> Place:
    site = kernel.options.key_site(key)
    return site if site and site.source is kernel.source else kernel.options.site or kernel.site.header


def _on_950(kernel: TracedKernel, key: str) -> Iterator[Report]:
    switches = [AUTO_SCHEDULE, "PassConfigKey.TL_ENABLE_AUTO_SCHEDULE"]
    if key in KEYS.values():
        message = f"{key!r} is a pass config of tilelang-ascend, which the 950's compiler refuses. Remove it: "
        yield Report(_place(kernel, key), f"{message}scheduling, flags and memory reuse are automatic there.")
    elif key not in switches and (meant := _nearest(key, switches)):
        yield Report(_place(kernel, key), f"The compiler has no pass config `{key}`. Write `{meant}`.")


RULE = Rule(
    code="TL604",
    name="unknown-pass-config",
    severity=Severity.ERROR,
    summary="A key of `pass_configs` does not exist",
    reason="""
        The strings do not follow from the member names: `TL_ASCEND_AUTO_CV_SYNC` is
        `"tl.ascend_auto_cross_core_sync"`. A key in the compiler's namespaces that resembles no known one is taken to
        come from a later revision. The 950 dialect has none of the `tl.ascend_` keys.
    """,
    evidence="On 0.1.4, `PassContext` raises `Invalid config option` for a key that no pass has registered.",
    bad=configured(_BODY, f'{{"tl.ascend_autosync": True, "{AUTO_CV_COMBINE}": True}}'),
    good=configured(_BODY, f'{{"{AUTO_SYNC}": True, "{AUTO_CV_COMBINE}": True}}'),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
    fix=Safety.UNSAFE,
)
