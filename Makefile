# Each target sets up what it needs in ./.venv. To choose the interpreter: make demo PYTHON=python3.12
PYTHON ?= python3 python3.13 python3.12 python3.11
BIN := .venv/bin

# The demo and the tests must never reach the user's own database or broker.
unexport $(filter KEYX_%,$(.VARIABLES))

.PHONY: demo test lint
.NOTPARALLEL:

demo: .venv/.base
	rm -rf .demo
	KEYX_HOME=.demo $(BIN)/keyx ingest examples --wait
	KEYX_HOME=.demo $(BIN)/keyx export --format table --top 10

# The tests start hundreds of processes, which should neither compile keyx anew nor each use every core.
test: .venv/.dev
	@sh tests/install_servers.sh
	@$(BIN)/python -m compileall -q keyx keyx/workers/ keyx/migrations/
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.base: pyproject.toml $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.dev: pyproject.toml $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.base

$(BIN)/pip:
	@for python in $(PYTHON); do \
	    if "$$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then \
	        echo "$$python -m venv .venv"; exec "$$python" -m venv .venv; \
	    fi; \
	done; \
	echo "keyx needs Python 3.11 or later, and found none among: $(PYTHON)." >&2; \
	echo "Install one, or name it: make $(MAKECMDGOALS) PYTHON=/path/to/python" >&2; \
	exit 1
