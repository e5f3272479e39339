# `make run` and `make test` do all their set-up in .venv; they need only Python 3.11+.
PYTHON ?= $(firstword $(foreach python,python3 python3.13 python3.12 python3.11,$(shell \
	$(python) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $(python))))
# Optional parts to install too, such as EXTRAS=torch,cluster.
EXTRAS ?=
ARGS ?=

BIN := .venv/bin
comma := ,
STAMPS = $(addprefix .venv/installed-,core $(subst $(comma), ,$(EXTRAS)))

.PHONY: run test lint bench install clean

run: export RL_TUI_CACHE ?= $(CURDIR)/cache
run: install
	@if [ -t 0 ] && [ -t 1 ]; then $(BIN)/rl-tui tui quickstart; else $(BIN)/rl-tui run quickstart; fi

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: install .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: export RL_TUI_CACHE ?= $(CURDIR)/cache
bench: install .venv/installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

# An editable install has no bytecode, and without it every worker starts slowly.
install: $(STAMPS)
	@$(BIN)/python -m compileall -q rl_tui

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or newer is needed: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".$(if $(filter-out core,$*),[$*])"
	@touch $@

.NOTPARALLEL:

clean:
	rm -rf .venv .mypy_cache .pytest_cache .ruff_cache .import_linter_cache
