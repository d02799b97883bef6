"""A pytest file that loads the operator through importlib, and computes its reference in place."""

import importlib.util
from pathlib import Path

import pytest
import torch


def _load_operator():
    spec = importlib.util.spec_from_file_location("offset_ids_under_test", Path(__file__).with_name("offset_ids.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("M, N, dtype", [(32, 64, "int32"), (64, 128, "int16")])
def test_offset_ids(M, N, dtype):
    module = _load_operator()
    kernel = module.offset_ids(M, N, 16, dtype)
    element = getattr(torch, dtype)
    limit = torch.iinfo(element).max // 2
    ids = torch.randint(1, limit, (M, N), dtype=element)
    offsets = torch.randint(1, limit, (M, N), dtype=element)
    out = torch.zeros(M, N, dtype=element).npu()
    kernel(ids.npu(), offsets.npu(), out)
    expected = ids + offsets
    assert torch.equal(out.cpu(), expected)
