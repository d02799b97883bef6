from collections.abc import Iterator

from tl_lint.readers.tilelang.api import api_of

from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    path = kernel.settings.tilelang_path
    if path and not api_of(kernel).is_configured and kernel is kernels(kernel.document)[0]:
        message = f"`tilelang-path` names {path}, where no readable `tilelang/language/` of tilelang-ascend was found, "
        message += "so calls are checked against 0.1.4. Point it at a checkout or an installation."
        yield Report(kernel.site.header, message)


def _example(path: str) -> Example:
    configuration = f'tilelang-path = "{path}"\n'
    kernel = in_kernel("""
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        T.copy(x_ub, Y)
    """)
    package = {f"vendor/tilelang-ascend/tilelang/language/{name}.py": "import os\n" for name in ("__init__", "ascend")}
    beside = {"tl-lint.toml": configuration, **package}
    return kernel._replace(beside=beside, excerpt=f"# tl-lint.toml: {configuration}")


RULE = Rule(
    code="TL513",
    name="unreadable-tilelang-path",
    severity=Severity.WARNING,
    summary="The `tilelang-path` setting does not lead to tilelang-ascend's Python files",
    reason="""
        The built-in table is used instead, and would call newer functions unknown. The path may name a checkout, a
        `site-packages` folder, the `tilelang` package, or a virtual environment.
    """,
    bad=_example("vendor"),
    good=_example("vendor/tilelang-ascend"),
    subjects=kernels,
    check=check,
)
