"""One flat list with no guard, and two tolerances for each torch dtype."""

import torch
from axpy import axpy_forward

_TOLERANCES = {torch.float16: (2e-3, 2e-3), torch.float32: (1e-5, 1e-5)}


def _golden(a, b, *, alpha):
    return alpha * a + b


torch.manual_seed(7)
test_configs = [
    ((32, 64), torch.float16, 2.0),
    ((16, 8), torch.float32, float("inf")),
    ((64, 128), torch.float32, 0.5),
]
for shape, dtype, alpha in test_configs:
    a, b = [torch.randn(shape).to(dtype) for _ in range(2)]
    out = axpy_forward(a.npu(), b.npu(), alpha=alpha)
    atol, rtol = _TOLERANCES[dtype]
    torch.testing.assert_close(out.cpu(), _golden(a.float(), b.float(), alpha=alpha).to(dtype), atol=atol, rtol=rtol)
print("Kernel Output Match!")
