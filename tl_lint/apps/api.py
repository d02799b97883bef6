"""The Python API. Its names are imported from `tl_lint`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from tl_lint.base.errors import UsageError
from tl_lint.base.findings import Finding
from tl_lint.base.source import SourceFile
from tl_lint.base.wording import counted, printable
from tl_lint.engine.config import Configurations, Overrides, absolute, comma_separated
from tl_lint.engine.run import Run
from tl_lint.readers.cpp.generated import is_generated, is_generated_python

_GENERATED_NAME = "<generated>.cpp"
_QUOTED_CHARACTERS = 160


class CompiledKernel(Protocol):
    """What `tilelang.compile` and a `tilelang.jit` factory return."""

    def get_kernel_source(self) -> str: ...


class LoweredKernel(Protocol):
    """What `tilelang.lower` returns."""

    @property
    def kernel_source(self) -> str: ...


class CheckError(RuntimeError):
    """A rule failed, so `findings`, which holds what the others found, may be incomplete."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


def check_kernel(
    kernel_or_source: CompiledKernel | LoweredKernel | str,
    *,
    select: Sequence[str] | None = None,
    extend_select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    isolated: bool = False,
) -> list[Finding]:
    """Checks a compiled kernel's generated C++, with the configuration of the working folder unless `isolated`.

    Raises ValueError for text that is not generated C++, an unknown rule or a wrong configuration.
    """
    text = _generated_text(kernel_or_source)
    return check_source(
        text, _GENERATED_NAME, select=select, extend_select=extend_select, ignore=ignore, isolated=isolated
    )


def assert_kernel_clean(
    kernel_or_source: CompiledKernel | LoweredKernel | str,
    *,
    select: Sequence[str] | None = None,
    extend_select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    isolated: bool = False,
) -> None:
    """Raises AssertionError if `check_kernel` finds anything. The error quotes each generated line."""
    __tracebackhide__ = True  # pytest then points at the caller
    text = _generated_text(kernel_or_source)
    findings = check_kernel(text, select=select, extend_select=extend_select, ignore=ignore, isolated=isolated)
    if findings:
        lines = SourceFile(Path(_GENERATED_NAME), text).lines
        report = [f"{counted(len(findings), 'finding')} in the generated source:"]
        for finding in findings:
            report.append(f"line {finding.span.line}: {finding.code} {finding.message}")
            report.append(f"    {lines[finding.span.line - 1].strip()[:_QUOTED_CHARACTERS]}")
        raise AssertionError("\n".join(map(printable, report)))


def check_source(
    text: str,
    path: str | os.PathLike[str] = "<source>.py",
    *,
    select: Sequence[str] | None = None,
    extend_select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    isolated: bool = False,
) -> list[Finding]:
    """Checks text as `tl-lint check` would check it at `path`, without running it. No file need exist there.

    The path decides the language, the configuration and which files are its neighbours.
    Raises ValueError for an unknown rule or a wrong configuration.
    """
    location = absolute(path)
    chosen = None if select is None else _selectors(select)
    if chosen == [] and not extend_select:
        raise ValueError("`select` names no rule, so nothing would be checked")
    overrides = Overrides(chosen, _selectors(extend_select), _selectors(ignore), isolated=isolated)
    try:
        run = Run(Configurations(overrides), overlay={location: text})
        outcome = run.check(run.document(run.source(location)))
    except UsageError as error:
        raise ValueError(str(error)) from None
    if outcome.faults:
        raise CheckError("; ".join(outcome.faults), outcome.findings)
    return list(outcome.findings)


def _selectors(given: Sequence[str]) -> list[str]:
    """An empty string stays, to be refused as an unknown rule."""
    return (comma_separated(given) or [given]) if isinstance(given, str) else list(given)


def _generated_text(kernel_or_source: object) -> str:
    getter = getattr(kernel_or_source, "get_kernel_source", None)
    text = getter() if callable(getter) else getattr(kernel_or_source, "kernel_source", kernel_or_source)
    if not isinstance(text, str):
        hint = "; call the factory first, and pass the kernel that it returns" if callable(kernel_or_source) else ""
        raise TypeError(f"expected a compiled kernel or its source text, not {type(kernel_or_source).__name__}{hint}")
    if is_generated_python(text):
        raise ValueError(
            'this is the Python that mainline TileLang generates for target="pto", and only C++ is checked. '
            'Compile the kernel for target="ascend", or check its own file with check_source'
        )
    if not is_generated(SourceFile(Path(_GENERATED_NAME), text)):
        raise ValueError(
            "this is not source generated by tilelang-ascend: it includes neither tl_templates/ascend/common.h nor "
            "tl_templates/pto/common.h. For Python text, use check_source"
        )
    return text
