# Every target makes its own environment in $(VENV): a fresh machine needs only Python 3.15+ and make.
VENV ?= .venv
DATA ?= ../shared/data
PYTHON ?= $(shell for name in python3 python3.15 python; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null && echo $$name && break; done)

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TYPED := build/typed

.PHONY: help demo test test-install lint bench bundle train

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' Makefile

demo: $(VENV)/.runtime ## Answer a question from the demo graph, then open the TUI if this is a terminal
	@$(BIN)/localqa demo </dev/null
	@if [ -t 0 ] && [ -t 1 ]; then $(BIN)/localqa demo; fi

test: $(VENV)/.dev ## Run the tests
	$(BIN)/python -m pytest -q -n 2 --dist loadfile $(ARGS)

test-install: $(VENV)/.dev ## Test installs from a git URL and from the bundle, with no network
	$(BIN)/python -m pytest -q -m install

# mypy does not follow pyproject's package-dir, so it gets links laid out as the package is installed.
lint: $(VENV)/.dev ## Run ruff, strict mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(TYPED) && mkdir -p $(TYPED)/localqa
	ln -s "$(CURDIR)"/localqa/* "$(CURDIR)"/loaders "$(CURDIR)"/tui "$(CURDIR)"/dumps $(TYPED)/localqa
	cd $(TYPED) && "$(abspath $(BIN))/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p localqa
	$(BIN)/python -m pytest -q tests/test_layout.py

bench: $(VENV)/.dev ## Time loading, answering, the path cache and the TUI on the real dumps
	$(BIN)/python benchmarks/load.py
	$(BIN)/python benchmarks/answers.py
	$(BIN)/python benchmarks/accuracy.py
	$(BIN)/python benchmarks/path_cache.py
	$(BIN)/python benchmarks/tui.py

bundle: $(VENV)/.dev ## Write an offline installer to dist/; takes PLATFORM=linux-aarch64 PYTHON_VERSION=3.15
	$(BIN)/python scripts/bundle.py $(if $(PLATFORM),--platform $(PLATFORM)) \
		$(if $(PYTHON_VERSION),--python-version $(PYTHON_VERSION))

train: $(VENV)/.train ## Rebuild the shipped weights from the train files in $(DATA)
	$(BIN)/python -m localqa.training.train_pretrained $(DATA) build/training
	$(BIN)/python -m localqa.training.parser $(DATA) build/training/parser

$(BIN)/pip:
	$(if $(PYTHON),,$(error Python 3.15 or newer was not found. Name one with PYTHON=/path/to/python))
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml | $(BIN)/pip
	@echo "Installing localqa and its libraries into $(VENV) ..."
	$(INSTALL) -e .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e '.[dev]'
	@touch $@ $(VENV)/.runtime

$(VENV)/.train: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e '.[train]'
	@touch $@ $(VENV)/.runtime
