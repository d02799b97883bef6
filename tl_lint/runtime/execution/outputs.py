"""What is wrong with a launch's outputs, once nothing can overwrite them any more."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tl_lint.analysis.handoffs import is_workspace
from tl_lint.analysis.sizes import round_up
from tl_lint.ir.kernel import Kernel
from tl_lint.runtime.execution import faults
from tl_lint.runtime.execution.marks import CHOSEN, NON_FINITE, PADDING, Origin
from tl_lint.runtime.execution.processor import Shared
from tl_lint.runtime.execution.results import Fault
from tl_lint.runtime.execution.tensors import Tensor
from tl_lint.runtime.operations.dtypes import holds_floats


def output_faults(kernel: Kernel, tensors: Sequence[Tensor], shared: Shared) -> Iterator[Fault]:
    racing = {fault.buffer for fault in shared.faults.values() if fault.code in ("TL571", "TL606")}
    for tensor in tensors:
        buffer, writers = tensor.buffer, tensor.writers
        if writers is None or is_workspace(buffer) or buffer.position in (kernel.workspaces or ()):
            continue
        is_returned = buffer.position in (kernel.outputs or ())
        if is_returned and tensor.is_blank and (missing := writers.size - np.count_nonzero(writers)):
            stores = [op.site for op in kernel.ops if any(each.buffer.storage is buffer for each in op.writes)]
            element = tensor.element(int(writers.argmin()))
            yield faults.never_written(
                stores[-1] if stores else buffer.site, buffer, element, int(missing), tensor.size
            )
        if tensor.marks is None or not (is_returned or tensor.readers is None or not kernel.outputs):
            continue  # what the kernel reads back, beside the outputs that it returns, is its scratch space
        for mark in np.unique(tensor.marks[tensor.marks != 0]).tolist()[::-1]:
            origin, where = shared.origins.known[mark], tensor.marks == mark
            first, count = int(where.argmax()), int(np.count_nonzero(where))
            place, element = shared.events[int(writers[first]) - 1].place, tensor.element(first)
            if origin.kind == NON_FINITE:
                if not any(map(_has_non_finite_input, tensors)):
                    yield faults.non_finite(shared.origins.places[mark], place.site, buffer, element, count, origin)
            elif not _is_meant(origin, tensor) and origin.buffer not in racing:
                yield faults.doubtful_output(place, buffer, element, count, origin)


def _is_meant(origin: Origin, output: Tensor) -> bool:
    """Padding that the author chose, or that fills an output which is the input rounded up to whole tiles."""
    sizes = zip(output.shape[::-1], origin.cut, strict=False)
    is_rounded_up = any(size != given and size == round_up(given, tile) for size, (given, tile) in sizes)
    return origin.kind == CHOSEN or (origin.kind == PADDING and is_rounded_up)


def _has_non_finite_input(tensor: Tensor) -> bool:
    """A test of special values expects more of them."""
    return tensor.writers is None and holds_floats(tensor.data.dtype) and not np.isfinite(tensor.data).all()
