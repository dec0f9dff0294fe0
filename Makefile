# `make demo` and `make test` set up .venv by themselves. Python 3.11 or newer is needed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# On Linux, PyPI's torch brings several GB of CUDA libraries. Without a GPU, take PyTorch's own CPU build.
ifeq ($(shell uname -s)$(shell command -v nvidia-smi),Linux)
TORCH ?= $(shell grep -o '^torch==[0-9.]*' requirements.lock)+cpu
TORCH_INDEX ?= --extra-index-url https://download.pytorch.org/whl/cpu
else
TORCH ?= torch
endif

# Python compiles the few modules that are imported, where pip would compile all. So it must keep the byte code.
unexport PYTHONDONTWRITEBYTECODE
LOCKED := --constraint requirements.lock
INSTALL := $(BIN)/pip install --quiet --no-compile
# A process a core, each with one thread. A file's tests stay together, since they share costly fixtures.
PARALLEL := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
COMPILE := $(BIN)/uv pip compile --quiet --no-header --no-annotate --python-version 3.11

.PHONY: install demo quick test lint package lock lowest judge-server

install: $(VENV)/installed

demo: install
	$(BIN)/stepsight demo

quick: $(VENV)/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "not slow and not network"

test: $(VENV)/installed-dev
	$(PARALLEL)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The light install from a wheel, from the git URL and by pre-commit, and the full wheel, outside the checkout.
package: $(VENV)/installed-dev
	$(BIN)/python tools/try_package.py

# A real but weak judge on the loopback address. It needs llama-server, from conda-forge's llama.cpp.
judge-server: $(VENV)/installed-dev
	$(BIN)/python tools/judge_server.py

# After a change to the dependencies. Versions that still fit stay; UPGRADE=--upgrade moves them all.
lock: | $(VENV)/has-torch
	$(BIN)/pip install --quiet uv
	$(COMPILE) --universal $(UPGRADE) --extra dev pyproject.toml --output-file requirements.lock
	$(COMPILE) --universal $(LOCKED) light/pyproject.toml --output-file light/requirements.lock
	grep '^rapidocr==' requirements.lock >> light/requirements.lock

# The tests, at the lowest version of each dependency that pyproject.toml allows. TESTS takes pytest's arguments.
lowest: $(VENV)/installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)-lowest
	$(BIN)/uv pip install --python $(VENV)-lowest --resolution lowest-direct --editable '.[dev]'
	OMP_NUM_THREADS=1 $(VENV)-lowest/bin/pytest $(TESTS)

# The sources that pip is set up with come first: behind a mirror, PyTorch's index may be out of reach.
$(VENV)/has-torch:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) $(LOCKED) $(TORCH) 2>/dev/null || $(INSTALL) $(LOCKED) $(TORCH) $(TORCH_INDEX)
	touch $@

$(VENV)/installed: $(VENV)/has-torch pyproject.toml requirements.lock
	$(INSTALL) $(LOCKED) --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/has-torch pyproject.toml requirements.lock
	$(INSTALL) $(LOCKED) --editable '.[dev]'
	touch $@ $(VENV)/installed
