"""A kernel's specialisations taken together, for faults that depend on tile sizes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from tl_lint.base.findings import Report
from tl_lint.base.workspace import Document
from tl_lint.readers.subjects import kernels
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.toolchain import Toolchain


class Variants(list[TracedKernel]):
    """The specialisations of one prim_func for one toolchain."""

    @property
    def toolchain(self) -> Toolchain:
        return self[0].toolchain


def kernel_variants(document: Document) -> list[Variants]:
    grouped: dict[object, Variants] = defaultdict(Variants)
    for kernel in document.model(kernels):
        grouped[kernel.site.node, kernel.toolchain].append(kernel)
    return list(grouped.values())


def unless_tuned_away(check: Callable[[TracedKernel], Iterable[Report]]) -> Callable[[Variants], Iterator[Report]]:
    """An autotuner discards the candidates that fail, so their faults count only if every candidate has one."""

    def check_variants(variants: Variants) -> Iterator[Report]:
        tuned = []
        for kernel in variants:
            if kernel.specialisation.tuned:
                tuned.append(list(check(kernel)))
            else:
                yield from check(kernel)
        if tuned and all(tuned):
            yield from tuned[0]

    return check_variants
