"""What `tl-lint run` makes of a script. Each run is forked from this process, so that torch is imported once."""

import gc
import hashlib
import json
import os
import signal
import sys
from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from tl_lint.apps.cli import main
from tl_lint.rules import all_rules

RIGHT, WRONG, UNUSABLE = "right", "wrong", "unusable"


class Labels:
    """Kept in a file, by the script's text."""

    def __init__(self, file):
        self.file = file
        self.known = json.loads(file.read_text()) if file.exists() else {}

    def of(self, script, seconds):
        """Unusable if it runs no kernel, uses what is not modelled, or takes more than `seconds` of CPU time."""
        key = hashlib.sha256(b"%d %b" % (seconds, script.read_bytes())).hexdigest()
        if key not in self.known:
            self.known[key] = _label(script, seconds)
            self.file.write_text(json.dumps(self.known))
        return self.known[key]


@cache
def _import_what_runs_need():
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    torch = import_module("torch")
    torch.manual_seed(0)
    torch.testing.assert_close(torch.ones(1), torch.ones(1))  # its first call imports much
    for package in map(import_module, ("tl_lint.runtime", "tl_lint.apps.run", "tl_lint.apps.cli")):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    all_rules()
    gc.freeze()


def _label(script, seconds):
    _import_what_runs_need()
    report = script.with_suffix(".json")
    if not (child := os.fork()):
        try:
            os.chdir(script.parent)
            for stream in (sys.__stdout__, sys.__stderr__):
                os.dup2(os.open(script.with_suffix(".log"), os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream.fileno())
            signal.setitimer(signal.ITIMER_PROF, seconds)
            main(["run", "--isolated", "--report", str(report), script.name])
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    result = json.loads(report.read_text())
    if result["script_exit"] is None or result["unsupported"] or not result["launches"]:
        return UNUSABLE
    return WRONG if result["script_exit"] else RIGHT
