from tests.harness import SAMPLES, document_of
from tests.rules.host.programs import program, wrapper
from tl_lint.readers.host.audit import wrapper_audits
from tl_lint.readers.host.model import host_of
from tl_lint.readers.program import program_of
from tl_lint.readers.torch.provenance import history


def audits(subject):
    return wrapper_audits(program_of(document_of(subject)))


def test_rows_have_strides_and_sharing():
    (audit,) = audits(SAMPLES / "cases" / "host_contiguous_bad.py")
    assert [(row.strides_in, row.strides_out, row.shares_storage, row.copies) for row in audit.rows] == [
        ((2048, 256, 1), (256, 2048, 1), True, False),
        ((256, 2048, 1), (2048, 256, 1), False, True),
        ((2048, 256, 1), (256, 1), True, False),
        ((256, 1), (2048, 256, 1), True, False),
    ]
    assert audit.passes is False


def test_views_pass():
    assert [audit.passes for audit in audits(SAMPLES / "cases" / "host_contiguous_good.py")] == [True]


def test_what_depends_on_the_caller_never_passes():
    assert [audit.passes for audit in audits(wrapper("return run(x.contiguous())"))] == [None]
    assert [audit.passes for audit in audits(wrapper("return run(x.reshape(64, 256))"))] == [None]
    assert [audit.passes for audit in audits(wrapper("import other\nreturn run(other.prepare(x.view(-1)))"))] == [None]


def test_purposes_and_comparisons():
    code = """
        x = torch.randn(64, 256)
        y = build()(x.npu())
        torch.testing.assert_close(x.exp(), y.cpu(), rtol=1e-2, atol=2e-3)
        """
    host = host_of(program_of(document_of(program(code))))
    purposes = {each.name: host.roles.purpose(each).value for each in host.tensors.operations if each.name != "build"}
    assert purposes == {
        "randn": "preparation",
        "npu": "preparation",
        "exp": "golden",
        "cpu": "verification",
    }
    (comparison,) = host.tensors.comparisons
    assert {each.result.storage.launch for each in history([comparison.actual])} >= set(host.tensors.launches)
    assert {each.name for each in history([comparison.expected])} == {"randn", "exp"}
