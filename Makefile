PYTHON ?= python3
TORCH ?= torch==2.13.0
JOBS ?= $(shell nproc)
BIN := .venv/bin
# The library's build tools come from .venv if that has them, and otherwise from the system.
export PATH := $(CURDIR)/$(BIN):$(PATH)
export CMAKE_PREFIX_PATH := $(abspath $(wildcard .venv/lib/*/site-packages)):$(CMAKE_PREFIX_PATH)

.NOTPARALLEL:
.PHONY: library wheel demo test test-slow lint bench

demo: .venv/export.installed library
	$(BIN)/edgegcn demo

# Builds libedgegcn into the checkout's package. Later runs compile only what has changed.
library:
	cmake -S runtime -B build/library -G Ninja -DEDGEGCN_FOR_PYTHON=ON --log-level=WARNING
	cmake --build build/library --parallel $(JOBS) -- --quiet
	cmake --install build/library --prefix .

# A wheel for this kind of machine, which installs with no compiler.
wheel:
	$(PYTHON) -m pip wheel --no-deps --wheel-dir dist .

test: .venv/dev.installed library
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

test-slow: .venv/dev.installed library
	$(BIN)/pytest -m slow

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/dev.installed library
	$(BIN)/pytest benchmarks

.venv/%.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)' cmake ninja nlohmann-json
	$(BIN)/pip install --quiet --editable '.[$*]' --config-settings wheel.cmake=false
	touch $@
