"""Makes slips in the scripts of a folder that pass, and counts those with wrong results that `check` reports."""

import json
import re
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from random import Random

from tests.recall.labels import RIGHT, WRONG, Labels
from tests.recall.slips import KINDS, slips_in


def main(arguments=None):
    parser = ArgumentParser("python -m tests.recall", description=__doc__)
    parser.add_argument("folder", type=Path, help="of scripts that check their own results")
    parser.add_argument("--tl-lint", default=Path(sys.executable).with_name("tl-lint"), help="the command to measure")
    parser.add_argument("--work", type=Path, default=Path("build/recall"), help="for mutants, labels and results")
    parser.add_argument("--each", type=int, default=1, help="slips of each kind in each script")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--seconds", type=int, default=3, help="leave out scripts that take longer")
    options = parser.parse_args(arguments)

    work = options.work.resolve()
    shutil.rmtree(work / "mutants", ignore_errors=True)
    (work / "mutants").mkdir(parents=True)
    mutants = list(labelled_mutants(options, work))
    found = findings(options.tl_lint, work / "mutants")
    rows = [(slip, path, label, found[path] - found[original]) for slip, path, label, original in mutants]
    write_list(work / "missed.txt", [row for row in rows if row[2] == WRONG and not row[3]])
    write_list(work / "reported.txt", [row for row in rows if row[2] == WRONG and row[3]])
    write_list(work / "harmless.txt", [row for row in rows if row[2] == RIGHT and row[3]])

    print("| Slip | Wrong results | Reported |\n|---|---|---|")
    for kind in (*KINDS, "all"):
        wrong = [bool(new) for slip, _, label, new in rows if label == WRONG and kind in (slip.kind, "all")]
        print(f"| {kind} | {len(wrong)} | {sum(wrong)} ({sum(wrong) / max(len(wrong), 1):.0%}) |")
    scripts = len({original for *_, original in mutants})
    print(f"\n{len(rows)} mutants of {scripts} scripts. See missed.txt, reported.txt and harmless.txt in {work}")


def labelled_mutants(options, work):
    labels = Labels(work / "labels.json")
    for script in sorted(options.folder.rglob("*.py")):
        text, name = script.read_text("utf-8"), "-".join(script.relative_to(options.folder).with_suffix("").parts)
        slips = slips_in(text)
        original = slips and lay_out(script, text, work / "mutants" / name / "original")
        if not original or labels.of(original, options.seconds) != RIGHT:
            continue
        for number, kind in enumerate(KINDS):
            choice = [slip for slip in slips if slip.kind == kind]
            Random(f"{options.seed} {name} {kind}").shuffle(choice)
            for place, slip in enumerate(choice[: options.each]):
                path = lay_out(script, slip.text, work / "mutants" / name / f"{number}-{place}")
                yield slip, path, labels.of(path, options.seconds), original


def lay_out(script, text, folder):
    """In a folder of its own, with the neighbours that it imports."""
    folder.mkdir(parents=True)
    for module in re.findall(r"^\s*(?:from|import) (\w+)", text, re.M):
        if (neighbour := script.with_name(f"{module}.py")).is_file():
            shutil.copy(neighbour, folder)
    (folder / script.name).write_text(text, "utf-8")
    return folder / script.name


def findings(command, folder):
    """The codes and lines of each file's errors and warnings. Those on cost say nothing of a wrong result."""
    arguments = ["check", "--isolated", "--no-cache", "--jobs", "1", "--ignore", "TL2", "--output-format", "json", "."]
    program = Path(shutil.which(command) or command).absolute()
    checked = subprocess.run([program, *arguments], cwd=folder, stdout=subprocess.PIPE, check=False)
    found = defaultdict(set)
    for finding in json.loads(checked.stdout):
        found[folder / finding["path"]].add((finding["code"], finding["line"]))
    return found


def write_list(file, rows):
    entries = []
    for slip, path, _, new in sorted(rows, key=lambda row: KINDS.index(row[0].kind)):
        before = (path.parents[1] / "original" / path.name).read_text("utf-8").split("\n")[slip.line - 1]
        after = slip.text.split("\n")[slip.line - 1]
        codes = " ".join(sorted({code for code, _ in new}))
        entries.append(f"{path}:{slip.line}: {slip.kind} {codes}\n  - {before.strip()}\n  + {after.strip()}\n")
    file.write_text("".join(entries), "utf-8")


if __name__ == "__main__":
    main()
