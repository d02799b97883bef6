from tests.rules.sections.folders import OPERATOR, TEST


def test_fixes_that_apply_together_complete_a_test_saved_with_crlf_and_tabs(project):
    text = TEST[: TEST.index("\n\n# (shape, dtype")].replace("import argparse\n", "").replace("import tilelang\n", "")
    text = text.replace("COVERAGE_NA = {}", "COVERAGE_NA = {}  # 无").replace("    ", "\t")
    project.write("softsign.py", OPERATOR)
    project.write("test_softsign.py", ("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert project.codes("--select", "TL71,TL72", "--ignore", "advice", "--fix", "--unsafe-fixes") == []
    saved = (project.root / "test_softsign.py").read_bytes().decode()
    assert saved.count("import tilelang\r\n") == saved.count("\ttilelang.disable_cache()\r\n") == 1
    assert saved.count("\n") == saved.count("\r\n")
    assert "    " not in saved


def test_a_design_document_is_checked_alone_and_can_suppress(project):
    project.write("softsign.py", OPERATOR)
    project.write("test_softsign.py", TEST)
    project.write("DESIGN.md", "# Softsign\n")
    assert project.codes("DESIGN.md") == ["TL745"]
    project.write("DESIGN.md", "# Softsign <!-- tl-lint: ignore[TL745] -->\n")
    assert project.codes("DESIGN.md") == []
