PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST ?= $(VENV)-lowest
# Each test process gets one thread, or they would crowd each other.
pytest = OMP_NUM_THREADS=1 $(1)/bin/pytest -n auto --maxprocesses 4

.PHONY: run test test-lowest lint bench

run: $(VENV)/.run
	$(BIN)/formulab discover --example imfp

test: lint
	$(call pytest,$(VENV))

# The oldest libraries that pyproject.toml allows, on a processor without AVX-512.
test-lowest: $(LOWEST)/.lowest
	$(LOWEST)/bin/python .ci/without_avx512.py env $(call pytest,$(LOWEST))

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers are optional: a benchmark leaves out one that does not install. PySR needs PYSR_PYTHON.
bench: $(VENV)/.dev
	-$(BIN)/pip install --quiet pyoperon
	-$(BIN)/pip install --quiet celer
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.run

# uv keeps an installed version that satisfies a floor, so the environment starts empty.
$(LOWEST)/.lowest: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST)/bin/python --resolution lowest-direct --editable '.[test]'
	touch $@
