"""The manual's links lead somewhere, and its commands print what it shows."""

import importlib.util
import re
import shutil
from pathlib import Path

import pytest

from tests.transcripts import Command, blocks, matches, perform, steps

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
TRANSLATED = [page for page in PAGES if ".zh-CN" in page.name]
SHIPPED = ("docs/walkthrough", "examples", "tests/samples")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def shows_output(step):
    return isinstance(step, Command) and step.words[0] == "tl-lint" and bool(step.shown)


def anchors(page):
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in re.findall(r"^#+ (.*)", text, re.M)}


def links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        yield (page.parent / target).resolve() if target else page, anchor


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in TRANSLATED and any(map(shows_output, steps(page)))], ids=name_of
)
def test_commands_print_what_the_page_shows(project, page):
    wanted = [
        step
        for step in steps(page)
        if not isinstance(step, Command) or step.words[0] in ("cp", "cd") or shows_output(step)
    ]
    for folder in SHIPPED:
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
    for step in wanted:
        if isinstance(step, Command) and step.words[1] == "run" and not importlib.util.find_spec("torch"):
            continue
        output = perform(step)
        assert not shows_output(step) or matches(step.shown, output), f"$ {' '.join(step.words)}\n{output}"


@pytest.mark.parametrize("page", TRANSLATED, ids=name_of)
def test_a_translation_has_the_same_commands_and_output(page):
    assert blocks(page) == blocks(page.with_name(page.name.replace(".zh-CN", ""))) != []


def test_every_file_that_a_page_names_is_shipped():
    named = {
        (page.name, path)
        for page in PAGES
        for path in re.findall(
            r"(?<![\w/`])(?:tests|examples|docs)/[\w/.-]*\w", "".join(text for _, text in blocks(page))
        )
    }
    assert [each for each in named if not (ROOT / each[1]).exists()] == []


def test_links_lead_somewhere():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(ROOT.glob("docs/*.md")) - {index} - {target for target, _ in links(index)} == set()


@pytest.mark.parametrize(
    ("shown", "output", "expected"),
    [
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a ... d\n", "a b c d\n", True),
        ("a ... d\n", "a \n d\n", False),
        ("a\n", "a\nb\n", False),
        ("a.c\n", "abc\n", False),
    ],
)
def test_only_dots_stand_for_other_output(shown, output, expected):
    assert matches(shown, output) is expected
