# Every target sets up .venv itself. It needs Python 3.11 or later; name one with `make PYTHON=...`.
PYTHON ?= $(shell for python in python3 python3.11 python3.12 python3.13 python3.14 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
VENV ?= .venv
BIN := $(VENV)/bin

# Nothing is compiled: RTAMT's ANTLR runtime has no wheel, but is pure Python.
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check \
	--only-binary :all: --no-binary antlr4-python3-runtime
# The tested versions first; where they have no wheels, any that pyproject.toml allows.
install = { $(PIP) -c constraints.txt -e "$(1)" 2>/dev/null || $(PIP) -e "$(1)"; }
optional = for extra in $(1); do \
	$(call install,.[$$extra]) || echo "Going on without the [$$extra] extra: it could not be installed here."; done

.PHONY: demo test lint install install-dev

demo: install
	$(BIN)/uav-eval demo

test: install-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed
install-dev: $(VENV)/.installed-dev

$(BIN)/pip:
	$(or $(PYTHON),$(error Python 3.11 or later was not found; name one with PYTHON=/path/to/python)) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV); the first time takes a few minutes."
	@$(call install,.)
	@$(call optional,spot rtamt pddl)
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	@echo "Installing the test tools."
	@$(call install,.[dev])
	@$(call optional,geo drift inspect)
	@touch $@
