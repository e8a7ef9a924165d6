# Every target sets up what it needs, inside this folder.
PYTHON ?= python3
BIN := .venv/bin
COMPILED := .venv-compiled/bin
SOURCES := $(shell find exporter -type f -not -name '*.pyc')

.PHONY: run test lint components bench golden fuzz soak

run: .venv/.installed
	$(BIN)/etcd-log-exporter serve --from-start examples/etcd.log $(ARGS)

# Everything runs on the source as it is; then the fast tests run again on the compiled install.
test: lint components .venv-compiled/.installed
	$(BIN)/pytest $(ARGS)
	EXPECT_COMPILED=1 $(COMPILED)/pytest tests/core tests/report

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

components:
	scripts/get-components.sh

bench: .venv/.dev components .venv-compiled/.installed
	$(BIN)/python -m bench --exporter $(COMPILED)/etcd-log-exporter --exporter $(BIN)/etcd-log-exporter $(ARGS)

golden: .venv/.dev
	UPDATE_GOLDEN=1 $(BIN)/pytest tests/core/test_golden.py

soak: .venv/.dev
	SOAK=full $(BIN)/pytest -s tests/live/test_soak.py

fuzz: .venv/.dev
	$(BIN)/pip install --quiet atheris
	$(BIN)/python -m tests.core.fuzz -max_total_time=300 $(ARGS)

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	NO_MYPYC=1 $(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.installed
	NO_MYPYC=1 $(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv-compiled/.installed: pyproject.toml setup.py $(SOURCES)
	$(PYTHON) -m venv .venv-compiled
	rm -rf build
	$(COMPILED)/pip install --quiet '.[dev]'
	touch $@
