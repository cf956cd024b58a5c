PYTHON ?= python3
DEMO ?= playground
BIN := .venv/bin

.PHONY: demo test test-export test-windows lint

demo: .venv/installed
	$(BIN)/jostle demo $(DEMO)

test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

test-export: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadgroup tests/builds

test-windows: .venv/installed-dev
	.ci/wine.sh --install
	$(BIN)/pytest tests/windows

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/installed
