PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint pytest reference

demo: .venv/core-installed
	$(BIN)/newscoder demo --force

test: .venv/test-installed
	$(MAKE) -j2 lint pytest

lint: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build --strict --quiet

# Many tests start a Python, which compiled source makes quicker. Sorting by size would leave the slowest files to the end.
pytest: .venv/test-installed
	$(BIN)/python -m compileall -q src
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

reference: .venv/core-installed
	$(BIN)/typer newscoder.cli utils docs --name newscoder --title Commands --output docs/commands.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

# torch comes first, at the tested version, so that a CPU build is taken where there is one.
.venv/test-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q torch==2.13.0
	$(BIN)/python -m pip install -q -e ".[test]"
	touch $@
