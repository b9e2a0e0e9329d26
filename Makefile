PYTHON ?= python3
# implicit has no wheel for Python 3.15.
PEERS_PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: demo test test-floors lint bench

demo: .venv/.installed
	$(BIN)/likemind demo

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

test-floors: .venv-floors/.installed
	.venv-floors/bin/pytest -n 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev .venv-peers/.installed
	$(BIN)/python -m benchmarks.peers

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

# The test client of the oldest Starlette needs httpx.
.venv-floors/.installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-floors
	$(PYTHON) .ci/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/python -m pip install --quiet --requirement .venv-floors/floors.txt --editable ".[test]" httpx==0.29.0
	touch $@

.venv-peers/.installed: benchmarks/peers.txt
	$(PEERS_PYTHON) -m venv --clear .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@
