import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working folder first, where a checked `json.py` would be run in place of Python's own.
    if os.path.isdir(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):
        del sys.path[0]

    from tl_lint.apps.cli import console_main

    raise SystemExit(console_main())
