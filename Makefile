PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench install

demo: install
	$(BIN)/csueval demo

test: .venv/.test
	$(BIN)/python -m pytest -n auto --dist worksteal

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python -m pip install --quiet --no-deps bob.measure # It pins versions that no longer install.
	$(BIN)/python -m benchmarks.speed

install: .venv/.installed

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "csueval needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.bench: .venv/.%: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
