"""Whatever the model claims to know about a tensor is what PyTorch on the CPU gives."""

import ast
import inspect
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import cache
from itertools import product

import pytest

from tests.readers.torch import expressions
from tests.readers.torch.chains import chain
from tests.readers.torch.evaluation import evaluate
from tests.readers.torch.signatures import ARGUMENTS, SETUP, STATEMENTS, SUBJECTS, UNTESTED
from tests.readers.torch.test_strides import modelled, telling
from tl_lint.python.objects import Instance
from tl_lint.python.values import is_known
from tl_lint.readers.torch.library import MODELS
from tl_lint.readers.torch.tensor import known_tensor

torch = pytest.importorskip("torch")
F = torch.nn.functional
OWNERS = {"torch": torch, "F": F, "torch.nn": torch.nn, "torch.nn.utils.rnn": torch.nn.utils.rnn}
CASES_PER_PROGRAM = 200


def run(code, names=None):
    names = {"torch": torch, "F": F, **(names or {})}
    exec(code, names)
    return names


@cache
def parameter_lists(name):
    overloads = getattr(torch.ops.aten, name, None)
    schemas = [getattr(overloads, each)._schema for each in overloads.overloads()] if callable(overloads) else []
    found = [tuple("input" if each.name == "self" else each.name for each in schema.arguments) for schema in schemas]
    for owner in (*OWNERS.values(), torch.Tensor):
        with suppress(AttributeError, TypeError, ValueError):
            found.append(tuple(inspect.signature(getattr(owner, name)).parameters))
    return [names for names in dict.fromkeys(found) if not {"out", "values", "max_values", "min_indices"} & set(names)]


def spellings(name, arguments):
    """Each way to write the call, positional ones first."""
    call = ast.parse(f"f({arguments})").body[0].value
    given, keywords = [*map(ast.unparse, call.args)], [*map(ast.unparse, call.keywords)]
    named = [[*map("{}={}".format, names, given)] for names in parameter_lists(name) if len(names) >= len(given)]
    for written in (given, *named):
        first, *rest = [*written, *keywords]
        for owner in (owner for owner, module in OWNERS.items() if hasattr(module, name)):
            yield f"result = {owner}.{name}({', '.join([first, *rest])})"
        for method in (name, f"{name}_") if given[0].startswith("x") else (name,):
            if hasattr(torch.Tensor, method):
                yield f"result = {given[0]}.{method}({', '.join(rest)})"


def candidates():
    """Each operation, with statements that say the same."""
    for names, argument_lists in ARGUMENTS.items():
        for name, arguments in product(names.split(), argument_lists):
            yield name, dict.fromkeys(spellings(name, arguments))
    for name, statements in STATEMENTS.items():
        yield from ((name, [statement]) for statement in statements)


@pytest.fixture(scope="module")
def accepted():
    """The cases that PyTorch accepts, by operation, each with the names that it leaves.

    The first spelling that it accepts is tried on every subject, and each of the others on one of those.
    """
    cases, shared = defaultdict(dict), run(SETUP)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, statements in candidates():
            subjects = []
            for at, statement in enumerate(statements):
                for subject in [subjects[at % len(subjects)]] if subjects else SUBJECTS:
                    code = f"result = None\nx = {subject}\n{statement}"
                    with suppress(Exception):
                        cases[name][code] = run(code, shared)
                        subjects.append(subject)
    return cases


def differences(model, real, subjects):
    if isinstance(real, tuple):
        parts = tuple(model.members.values()) if isinstance(model, Instance) else model
        if isinstance(parts, tuple):
            yield from [f"{len(parts)} parts, not {len(real)}"] * (len(parts) != len(real))
            for pair in zip(parts, real, strict=False):
                yield from differences(*pair, subjects)
        return
    tensor = known_tensor(model)
    if tensor is None or not isinstance(real, torch.Tensor):
        yield from [f"{model}, not {real}"] * (tensor is None and is_known(model) and model != real)
        return
    claims = {"dtype": (tensor.dtype and repr(tensor.element), str(real.dtype))}
    if tensor.shape is not None:
        claims["rank"] = len(tensor.shape), real.ndim
        claims |= {f"size {at}": pair for at, pair in enumerate(zip(tensor.shape, real.shape, strict=False))}
    if tensor.shape == real.shape and tensor.strides is not None and real.numel():
        claims["strides"] = telling(real.shape, tensor.strides), telling(real.shape, real.stride())
    claims["contiguous"] = tensor.is_contiguous, real.is_contiguous()
    if (tensor.origin is None or tensor.origin.copies is not None) and real.numel():
        memory = [each.untyped_storage().data_ptr() for each in (real, subjects[1])]
        claims["aliases"] = tensor.storage is subjects[0].storage, memory[0] == memory[1]
    for what, (claimed, true) in claims.items():
        if is_known(claimed) and claimed is not None and claimed != true:
            yield f"{what} {claimed}, not {true}"


def test_every_operation_has_a_case_that_pytorch_accepts(accepted):
    tested = {name + suffix for name, cases in accepted.items() if cases for suffix in ("", "_")}
    assert set(MODELS) - tested - UNTESTED == set()
    assert [name for names in ARGUMENTS for name in names.split() if name not in tested] == []


def test_shape_strides_dtype_and_aliasing(accepted):
    cases = [case for each in accepted.values() for case in each.items()]
    wrong = []
    for start in range(0, len(cases), CASES_PER_PROGRAM):
        batch = cases[start : start + CASES_PER_PROGRAM]
        names = evaluate(SETUP + "".join(f"{code}\nkept{at} = result, x\n" for at, (code, _) in enumerate(batch)))
        for at, (code, real) in enumerate(batch):
            result, x = names[f"kept{at}"]
            found = [*differences((result, x), (real["result"], real["x"]), (x, real["x"]))]
            wrong += [f"{code.splitlines()[1:]}: {found}"] * bool(found)
    assert not wrong, "\n".join(wrong)


def test_the_expectations_of_the_other_tests():
    names = run(expressions.SETUP)
    for text, shape, dtype in expressions.TENSORS:
        result = eval(text, names)
        assert (result.shape, str(result.dtype)) == (shape, f"torch.{dtype}"), text
    for text, value in expressions.VALUES:
        assert eval(text, names) == value, text


def test_copy_or_view_after_a_chain_of_views():
    chains = [chain(seed) for seed in range(3000, 3300)]
    for (shape, source, *_), tensor in zip(chains, modelled(chains), strict=True):
        base = torch.zeros(shape)
        copied = eval(f"base{source}").untyped_storage().data_ptr() != base.untyped_storage().data_ptr()
        assert tensor.origin.copies == copied, (shape, source)
