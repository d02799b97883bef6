"""Accounts for every decision that host code makes on a kernel's output, so that a conversion drops none.

The output's values are followed through the code. Wherever they become a truth value that can be observed, the code
either raises there, or already fails for the same cause, or has a verdict that the conversion must enforce. One whose
failing side cannot be told has `holds` None, and the conversion must refuse it.
"""

from .expressions import EXITS, LAYOUT, raises_by_name
from .facts import Verdict
from .frames import Host
from .ledger import always_runs, unclear
from .statements import verdicts_in
from .wording import is_report

__all__ = ["EXITS", "LAYOUT", "Host", "Verdict", "always_runs", "is_report", "raises_by_name", "unclear", "verdicts_in"]
