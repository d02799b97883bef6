# Every target sets up what it needs in $(VENV). Choose another Python with `make test PYTHON=python3.13 VENV=.venv-3.13`.
PYTHON ?= python3
VENV ?= .venv
FOLDER ?= tests/samples
BIN := $(VENV)/bin
# Many tests start a process, and each would compile tl-lint anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo torch test lint format conformance installs docs benchmark recall

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/  make \1: \2/p' Makefile

demo: $(VENV)/.has-tool ## Check the faulty operator in examples/
	$(BIN)/tl-lint check examples --output-format full --exit-zero

torch: $(VENV)/.has-test ## Install PyTorch, which the tests of `tl-lint run` need; it can be a download of several GB
	$(BIN)/python -m pip install --quiet --disable-pip-version-check torch==2.13.0

test: $(VENV)/.has-test ## Run the tests that need no compiler; those that need PyTorch are skipped without it
	$(BIN)/python -m pytest --numprocesses auto

lint: $(VENV)/.has-dev ## Run Ruff and mypy
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

format: $(VENV)/.has-tool ## Format the code
	$(BIN)/python -m ruff format .

conformance: $(VENV)/.has-test ## Install the real compilers (about 3 GB; see tests/oracle) and test against them
	bash tests/oracle/setup.sh
	bash tests/oracle/setup_mainline.sh
	$(BIN)/python -m pytest -m conformance --numprocesses 2 --dist loadfile

installs: $(VENV)/.has-dev ## Install the last commit from a wheel, from a git URL and through pre-commit, and run it
	bash .ci/installs $(abspath $(BIN))

docs: $(VENV)/.has-tool ## Write the rule reference in docs/rules/
	$(BIN)/python -m tl_lint.apps.output.reference docs/rules

benchmark: $(VENV)/.has-test ## Time tl-lint against pyflakes and flake8 on FOLDER
	$(BIN)/tl-lint benchmark "$(FOLDER)"

recall: $(VENV)/.has-test ## Count the slips in FOLDER's scripts that `check` reports (needs torch)
	$(BIN)/python -m tests.recall "$(FOLDER)"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("tl-lint needs Python 3.10 or later: try `make PYTHON=python3.12`" if sys.version_info < (3, 10) else 0)'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.has-tool: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-test $(VENV)/.has-dev: $(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@ $(VENV)/.has-tool
