import pytest

from tests.harness import by_rule
from tests.rules.integrations.trees import KERNEL, WRAPPER, WRAPPERS, XLLM, check, edited

WIDTH = "RowSumRowWidth{static_cast<int32_t>(x.size(1))}"
DTYPE = "RowSumDType{to_tilelang_dtype(x.scalar_type())}"


def reported(body, helpers=""):
    """Each finding as its code and the text that it points at."""
    tree = edited(XLLM, WRAPPER, "// BODY", body, "}  // namespace", helpers + "\n}")
    lines = tree[WRAPPER].split("\n")
    found = sorted(check(tree, WRAPPER), key=lambda finding: finding.span)
    return [
        f"{each.code} {lines[each.span.line - 1][each.span.column - 1 : each.span.end_column - 1]}" for each in found
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("auto a = x.unsqueeze(1)\n    .expand({1, 2})\n    .contiguous();", ["TL920 contiguous"]),
        ('/* 连续 */ auto a = f("行", x.clone());', ["TL920 clone"]),
        ("y.narrow(0, 0, 2).copy_(x);", ["TL920 copy_"]),
        ("y.slice(0, 1) = x;", ["TL920 ="]),
        (
            "auto a = bias.value().contiguous(), b = bias->clone(), c = (*bias).clone();",
            ["TL920 contiguous", *["TL920 clone"] * 2],
        ),
        ("auto a = params.weight.contiguous();", ["TL920 contiguous"]),
        ("auto a = torch::cat({x, y}, 0);", ["TL920 torch::cat"]),
        ("std::vector<at::Tensor> v; v.push_back(x); auto a = at::stack(v);", ["TL920 at::stack"]),
        ("auto a = torch::nn::functional::pad(x, options);", ["TL920 torch::nn::functional::pad"]),
        ("auto a = at::constant_pad_nd(x, {0, 4});", ["TL920 at::constant_pad_nd"]),
        ("auto a = x.slice(1, 0, 4).reshape({-1});", ["TL920 reshape"]),
        ("auto a = x.narrow(-1, 0, 4); auto b = a.flatten();", ["TL920 flatten"]),
        ("CHECK_EQ(x.dim(), 3); auto a = x.slice(1, 0, 4).reshape({-1, d});", ["TL920 reshape"]),
        ("auto a = x.unsqueeze(1).expand({t, h, d}).reshape({t * h, d});", ["TL920 reshape"]),
        ("auto a = x.permute({1, 0, 2}).reshape({n, d});", ["TL922 permute", "TL920 reshape"]),
        ("auto a = torch::transpose(x, 0, 1), b = y.t();", ["TL922 torch::transpose", "TL922 t"]),
        ("auto a = x.to(torch::kFloat32);", ["TL921 to"]),
        ("auto a = x.to(c10::ScalarType::Half), b = x.toType(at::kInt);", ["TL921 to", "TL921 toType"]),
        ("auto a = x.to(y.scalar_type());", ["TL921 to"]),
        ("const auto o = x.options().dtype(torch::kInt32); auto a = x.to(o);", ["TL921 to"]),
        ("auto a = (x + 1).cumsum(0).to(/*dtype=*/torch::kInt32);", ["TL921 to"]),
        ("auto a = torch::zeros({4}).to(x.device()).clone();", ["TL920 clone"]),
        ("torch::Tensor a; if (n) { a = x; } else { a = y; } a.clone();", ["TL920 clone"]),
        ("for (const auto& t : {x, y}) use(t.clone());", ["TL920 clone"]),
        ("auto f = [&](const torch::Tensor& t) { return t.clone(); };", ["TL920 clone"]),
        ("{ auto x = torch::zeros({4}); }\n#if FAST\nx.clone();\n#endif", ["TL920 clone"]),
    ],
)
def test_device_copies(body, expected):
    assert reported(body) == expected


# Under the rule that each comes nearest to breaking.
LOOK_ALIKES = {
    "TL920": [
        'CHECK(x.is_contiguous()) << "x.contiguous() or x.clone()";  // x.contiguous()',
        "auto a = x.view({-1, 4}).narrow(0, 0, 2).squeeze(0).as_strided({2}, {1});",
        "auto a = torch::empty({4}, x.options()), b = torch::zeros_like(x), c = x.view(torch::kUInt32);",
        "auto a = x.reshape({-1, 4}), b = x.flatten();",
        "auto a = x.slice(0, 0, 4).reshape({-1});",
        "auto a = x.narrow(1, 0, 64).reshape({t, 4, 16});",
        "CHECK_EQ(x.dim(), 3); auto a = x.slice(-1, 0, 4).reshape({-1, 4});",
        "CHECK_EQ(x.dim(), 2); auto a = x.narrow(1, 0, 4).reshape({-1, 2, 2});",
        "y.copy_(torch::arange(4));",
        "auto t = torch::empty({4}, x.options().device(torch::kCPU)); t.copy_(x); t.clone();",
        "auto t = torch::zeros_like(x, torch::kCPU).clone();",
        "auto t = torch::empty({4}, options_for(x)).clone();",
        "CHECK(x.device().is_cpu()); auto t = x.contiguous();",
        "CHECK_EQ(x.device().type(), c10::DeviceType::CPU); auto t = x.clone();",
        "if (x.is_cpu()) { use(x.contiguous()); }",
        "auto t = n ? x : torch::zeros({4}); t.clone();",
        "auto a = pad(x, 4), b = absl::cat(x);",
        "std::vector<torch::Tensor> v{x}; v.at(0) = y; v[0] = x; y = x;",
        "auto t = torch::cat({torch::zeros({2}), torch::ones({2})});",
        "auto a = x.unsqueeze(0).reshape({1, -1});",
        "auto a = x.detach(), b = bias.value_or(y);",
        "auto a = x.new_empty({4}); a.zero_();",
        "auto a = x.select(0, 1).expand({4, 4});",
        "auto a = y.slice(0, 1); a = x;",
        "auto a = torch::stack({x.cpu(), y.cpu()});",
        "auto f = [](const torch::Tensor& host_table) { return host_table.contiguous(); };",
    ],
    "TL921": [
        "auto t = torch::zeros({4}, at::TensorOptions().device(at::kCPU).dtype(at::kInt)); t.to(x.options());",
        "auto t = torch::tensor({1, 2}, torch::kInt64).to(torch::kInt32).contiguous().to(x.device());",
        "auto t = x.cpu().contiguous().to(torch::kInt64), u = x.to(torch::kCPU, torch::kInt64).clone();",
        "auto t = x.to(y.device());",
        "auto t = x.to(somewhere());",
        "auto a = x.view(torch::kFloat16); auto n = x.item().to<int64_t>();",
    ],
    "TL922": [
        'auto s = R"(x.clone())"; /* x.permute({1, 0}) */',
        "auto t = torch::from_blob(p, {4}, torch::dtype(torch::kInt32)).clone().transpose(0, 1);",
        "auto a = params.clone(), b = params.lengths_cpu.contiguous(), c = config().transpose(0, 1);",
    ],
}


@pytest.mark.parametrize(("code", "body"), by_rule(LOOK_ALIKES))
def test_look_alikes(code, body):
    assert reported(body) == [], code


def test_a_helper_takes_its_device_from_its_callers():
    helper = "torch::Tensor tidy(const torch::Tensor& t) { return t.contiguous(); }"
    assert reported("tidy(x.cpu());", helper) == []
    assert reported("tidy(x.cpu()); tidy(y).clone();", helper) == ["TL920 contiguous", "TL920 clone"]


def test_what_a_checking_helper_proves_holds_in_its_caller():
    assert reported("verify(x); x.clone();", "void verify(const at::Tensor& t) { CHECK(t.is_cpu()); }") == []
    assert reported("verify(x); x.clone();", "void verify(const at::Tensor& t) { CHECK(!t.is_cpu()); }") == [
        "TL920 clone"
    ]


def test_recursion_and_long_chains_end():
    assert reported("again(x);", "at::Tensor again(at::Tensor t) { return again(t.clone()); }") == ["TL920 clone"]
    assert reported("x.clone(); LOG(INFO)" + " << 1" * 3000 + ";") == ["TL920 clone"]


@pytest.mark.parametrize(
    ("declaration", "count"),
    [
        ("struct MySpecialization { int32_t width; };", 1),
        ("struct RowSumSpec { int32_t row_width; TilelangDType dtype; };", 1),
        ("typedef struct { int width; } RowSumSpecialization;", 1),
        ("using Fn = void (*)(uint8_t*, uint8_t*, aclrtStream);", 1),
        ("typedef void (*RowSumKernelFn)(void*, void*);", 1),
        ("struct CacheKey { int32_t row_width; TilelangDType dtype; };", 0),
        ("struct TableSpec { int32_t rows; };", 0),
        ("struct RowSumSpecialization;", 0),
        ("using Spec = RowSumSpecialization;", 0),
        ("using Hash = size_t (*)(const CacheKey&);", 0),
    ],
)
def test_hand_written_types(declaration, count):
    assert [found.split()[0] for found in reported("", declaration)] == ["TL923"] * count


@pytest.mark.parametrize(
    ("path", "change", "words"),
    [
        (WRAPPER, (WIDTH + ",", ""), "has 2 fields, but this passes 1. Pass RowSumRowWidth, RowSumDType"),
        (WRAPPER, ("RowSumRowWidth", "RowSumWidth"), "has `row_width` here"),
        (WRAPPER, (WIDTH, "RowSumRowWidth{100}"), "No variant has row_width=100, only 64, 256, 512, 1024"),
        (WRAPPER, ("make_row_sum_", "make_rowsum_"), "No kernel is named `rowsum`"),
        (KERNEL, ('DispatchField("dtype", "dtype"),', ""), "has 1 field, but this passes 2"),
    ],
)
def test_a_call_that_disagrees_with_the_schema(path, change, words):
    (finding,) = check(edited(XLLM, path, *change), WRAPPER)
    assert finding.code == "TL924"
    assert words in finding.message


@pytest.mark.parametrize(
    "change",
    [
        (WIDTH, "width", DTYPE, "{dtype}"),
        (WIDTH, "/*row_width=*/tilelang::RowSumRowWidth{512}"),
        (WIDTH, "Width{n}", "namespace {", "using Width = RowSumRowWidth;\nnamespace {"),
        ("build_runtime_specialization", "make_launch_specialization"),
        (WIDTH + ",", "", DTYPE, "fields..."),
        (WIDTH, "RowSumRowWidth{100 + 28}"),
    ],
)
def test_a_call_that_may_agree(change):
    assert check(edited(XLLM, WRAPPER, *change), WRAPPER) == []


@pytest.mark.parametrize(
    "path",
    [
        WRAPPERS + "row_sum_wrapper_test.cpp",
        WRAPPER.replace("xllm/", "tests/"),
        "xllm/core/kernels/cuda/row_sum_wrapper.cpp",
    ],
)
def test_other_cpp_files_are_silent(path):
    assert check({**XLLM, path: "void f(torch::Tensor x) { x.clone(); }"}, path) == []
