"""The tensor model's expectations, against the PyTorch that the compiler runs on."""

import json

import pytest

from tests.readers.torch.chains import chain
from tests.readers.torch.expressions import SETUP, TENSORS, VALUES
from tests.readers.torch.test_strides import modelled

SCRIPT = """
import json, sys
import torch
import torch.nn.functional as F

asked = json.load(open(sys.argv[1]))
exec(asked["setup"])
results = [eval(text) for text in asked["tensors"]]
copies = []
for shape, source in asked["chains"]:
    base = torch.zeros(shape)
    copies.append(eval("base" + source).untyped_storage().data_ptr() != base.untyped_storage().data_ptr())
tensors = [[list(each.shape), str(each.dtype)[6:]] for each in results]
print(json.dumps({"tensors": tensors, "values": [eval(text) for text in asked["values"]], "copies": copies}))
"""
CHAINS = [chain(seed) for seed in range(2000)]


@pytest.fixture(scope="module")
def answers(oracle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("torch")
    asked = {
        "setup": SETUP,
        "tensors": [row[0] for row in TENSORS],
        "values": [row[0] for row in VALUES],
        "chains": [row[:2] for row in CHAINS],
    }
    (folder / "asked.json").write_text(json.dumps(asked))
    (folder / "ask.py").write_text(SCRIPT)
    return json.loads(oracle.run(folder / "ask.py", folder / "asked.json").splitlines()[-1])


def test_shapes_and_dtypes(answers):
    assert answers["tensors"] == [[list(shape), dtype] for _, shape, dtype in TENSORS]


def test_values(answers):
    assert answers["values"] == [value for _, value in VALUES]


def test_copy_or_view(answers):
    assert [tensor.origin.copies for tensor in modelled(CHAINS)] == answers["copies"]
