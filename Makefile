PYTHON ?= python3
TORCH ?= torch==2.13.0
JOBS ?= 2
BIN := .venv/bin

.PHONY: library wheel demo test test-slow lint bench

demo: .venv/export.installed
	$(BIN)/edgegcn demo

# Builds libedgegcn into the checkout's package, and again only what has changed.
library:
	cmake -S runtime -B build/library -G Ninja -DEDGEGCN_FOR_PYTHON=ON --log-level=WARNING
	cmake --build build/library --parallel $(JOBS) -- --quiet
	cmake --install build/library --prefix .

test: .venv/dev.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

test-slow: .venv/dev.installed
	$(BIN)/pytest -m slow

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/dev.installed
	$(BIN)/pytest benchmarks

.venv/%.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)'
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
