# `make demo` and `make test` set up .venv by themselves. Python 3.11 or newer is needed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# On Linux, PyPI's torch brings several GB of CUDA libraries. Without a GPU, take PyTorch's own CPU build.
ifeq ($(shell uname -s)$(shell command -v nvidia-smi),Linux)
TORCH ?= torch==2.13.0+cpu --extra-index-url https://download.pytorch.org/whl/cpu --retries 1
else
TORCH ?= torch
endif

.PHONY: install demo test lint package

install: $(VENV)/installed

demo: install
	$(BIN)/stepsight demo

test: $(VENV)/installed-dev
	$(BIN)/pytest

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Runs the demo from a built wheel and from this repository's git URL, outside the checkout.
package: $(VENV)/installed-dev
	$(BIN)/python tools/try_package.py

$(VENV)/has-torch:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	touch $@

$(VENV)/installed: $(VENV)/has-torch pyproject.toml
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/has-torch pyproject.toml
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed
