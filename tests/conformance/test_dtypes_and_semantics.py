"""What the real compiler does with the examples of the TL3xx and TL50x-TL53x errors, and with the API table."""

import json
from textwrap import dedent

import pytest

from tests.rules.dtypes.programs import program, reported
from tl_lint.rules import all_rules
from tl_lint.targets.fork import SIGNATURES, exports

RULES = {rule.code: rule for rule in all_rules()}

REFUSED = [f"TL{number}" for number in (307, 311, 313, 322, 325, 326, 327, 328, 503, 504, 505, 506, 509, 510, 511, 512)]
REFUSED += ["TL520", "TL521"]
# The bad example lowers, and its source lacks this text, which the good one's has.
LOST = {"TL501": "&&", "TL502": "X[(i * 256)]", "TL507": "Muls"}
# The bad example lowers, and its C++ does not build.
UNBUILDABLE = ["TL301", "TL302", "TL320", "TL508"]

LOWER = """
with tilelang.tvm.transform.PassContext(opt_level=3, config={{"tl.ascend_auto_cv_combine": True}}):
    source = tilelang.lower(build.__wrapped__(), target="{target}", platform="A3").kernel_source
print({text!r} in source)
"""
AUTOMATIC = 'pass_configs={"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}'


def lowering(code, example):
    target = "pto" if 'target="pto"' in example.text else "ascendc"
    return example.text.replace("kernel = build()", LOWER.format(target=target, text=LOST.get(code, "")))


def two_tiles(init, rows=64):
    """Two 64 x 64 results from one accumulator, each a sum of two products."""
    body = f"""
        a = T.alloc_L1(({rows}, 64), "float16")
        b = T.alloc_L1((64, 64), "float16")
        acc = T.alloc_L0C((64, 64), "float32")
        for m in T.serial(2):
            for k in T.serial(2):
                T.copy(A[m * 64, k * 64], a)
                T.copy(A[k * 64, 0], b)
                T.gemm_v0(a, b, acc, init={init})
            T.copy(acc, C[m * 64, 0])
    """
    return running(
        body, 'A: T.Tensor((128, 128), "float16"), C: T.Tensor((128, 64), "float32")', "half", "x @ x[:, :64]"
    )


def staged_copy(dtype="float32", out_idx=1):
    """`kept` lies right after `first` in UB."""
    body = f"""
        first = T.alloc_ub((128, 128), "{dtype}")
        kept = T.alloc_ub((128, 128), "float32")
        T.annotate_address({{first: 0, kept: 128 * 128 * {4 if dtype == "float32" else 2}}})
        T.copy(A, kept)
        T.copy(A, first)
        T.copy(kept, C)
    """
    tensor = 'T.Tensor((128, 128), "float32")'
    return running(body, f"A: {tensor}, C: {tensor}", "float", "x", out_idx)


def running(body, parameters, cast, expected, out_idx=1):
    after = f"""
        x = torch.randint(-3, 4, (128, 128), generator=torch.Generator().manual_seed(0)).float()
        print(torch.equal(build()(x.{cast}().npu()), {expected}))
    """
    options, launch = f"out_idx=[{out_idx}], {AUTOMATIC}", "T.Kernel(1, is_npu=True) as (cid, vid)"
    return program(body, parameters=parameters, options=options, launch=launch, before="import torch", after=after)


RIGHT = {"product": two_tiles("k == 0"), "copy": staged_copy()}
WRONG = {
    "TL303": two_tiles("k == 0", rows=32),
    "TL305": two_tiles("False"),
    "TL306": two_tiles("True"),
    "TL310": staged_copy("float16"),
    "TL531": staged_copy(out_idx=0),
}

API = dedent("""
    import inspect, json
    import tilelang.language as T

    def parameters(value):
        kinds = inspect.signature(value).parameters.values() if inspect.isfunction(value) else ()
        return [[each.name, each.default is each.empty] for each in kinds if each.kind is each.POSITIONAL_OR_KEYWORD]

    names = {name: getattr(T, name) for name in dir(T)}
    for name, value in vars(T.tile).items():
        if getattr(value, "__module__", "") == T.tile.__name__:
            names[f"tile.{name}"] = value
    public = [name for name in names if not name.split(".")[-1].startswith("_")]
    print(json.dumps({name: parameters(names[name]) for name in public}))
""")


@pytest.fixture(scope="module")
def results(oracle, tmp_path_factory):
    scripts = {"api": API, **RIGHT, **{f"{code}_run": text for code, text in WRONG.items()}}
    scripts |= {f"{code}_build": RULES[code].bad.text for code in UNBUILDABLE}
    scripts |= {f"{code}_bad": lowering(code, RULES[code].bad) for code in (*REFUSED, *LOST)}
    scripts |= {f"{code}_good": lowering(code, RULES[code].good) for code in LOST}
    folder = tmp_path_factory.mktemp("dtypes")
    for name, text in scripts.items():
        (folder / f"{name}.py").write_text(text)
    return dict(zip(scripts, oracle.run_example([folder / f"{name}.py" for name in scripts]), strict=True))


def printed(result):
    assert result["exit"] == 0, result
    return result["output"][-1]


@pytest.mark.parametrize("code", REFUSED)
def test_the_compiler_refuses_the_bad_example(results, code):
    assert str(results[f"{code}_bad"]["exit"]).startswith(("DiagnosticError", "TVMError", "InternalError", "crashed"))


@pytest.mark.parametrize("code", LOST)
def test_the_generated_source_loses_something(results, code):
    assert (printed(results[f"{code}_bad"]), printed(results[f"{code}_good"])) == ("False", "True")


@pytest.mark.parametrize("code", UNBUILDABLE)
def test_the_generated_source_does_not_build(results, code):
    assert results[f"{code}_build"]["exit"].startswith("NotModelled: error:")


@pytest.mark.parametrize("name", RIGHT)
def test_an_accepted_kernel_is_right(results, name):
    assert reported(RIGHT[name], target="pto") == []
    assert printed(results[name]) == "True"


@pytest.mark.parametrize("code", WRONG)
def test_a_reported_kernel_is_wrong(results, code):
    assert [found for _, found in reported(WRONG[code], target="pto")] == [code]
    assert printed(results[f"{code}_run"]) == "False"


def test_the_table_has_every_exported_name(results):
    real = {name for name in json.loads(printed(results["api"])) if not exports.VECTOR_TYPE.fullmatch(name)}
    table = exports.FROM_TVM | exports.FROM_TILELANG | set(SIGNATURES)
    assert (real - table, table - real) == ({"tile.deprecated"}, {"tile.exp_experiment"})


def test_the_table_has_the_real_signatures(results):
    real = json.loads(printed(results["api"]))
    for name in SIGNATURES.keys() & real.keys():
        signature = SIGNATURES[name]
        positional = [each for each in signature.positional if each not in signature.later]
        positional = positional[:3] if name.startswith("reduce_") else positional  # the rest go through `*args`
        assert [[each, each in signature.required] for each in positional] == real[name], name
