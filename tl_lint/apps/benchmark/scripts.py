"""Times `tl-lint run` against another command that runs the same scripts."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tl_lint.apps.benchmark.measure import Cost, timed
from tl_lint.base.errors import UsageError


class Race(NamedTuple):
    """A time is None if the script failed under that runner."""

    script: Path
    ours: Cost | None
    theirs: Cost | None

    @property
    def speed_up(self) -> float | None:
        return self.theirs.cpu / self.ours.cpu if self.ours and self.theirs else None


def races(scripts: Sequence[Path], other: Sequence[str], success: str, scratch: Path) -> Iterator[Race]:
    """`success` is a text that the other runner prints when a script has passed."""
    report = scratch / "report.json"
    for script in scripts:
        ours = timed([sys.executable, "-m", "tl_lint", "run", "--isolated", "--report", report, script])
        if ours.status == 2:
            raise UsageError(f"a timed command failed, so its time would mean nothing: {ours.output.strip()[-500:]}")
        has_passed = ours.status in (0, 1) and json.loads(report.read_text())["script_exit"] == 0
        theirs = timed([*other, script], keeps_output=True)
        has_passed_there = theirs.status == 0 and success in theirs.output
        yield Race(script, ours.cost if has_passed else None, theirs.cost if has_passed_there else None)
