# Every target sets up what it needs, inside this folder.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find exporter -type f -not -name '*.pyc')

.PHONY: run test quick lint components bench golden fuzz soak

run: .venv/.installed
	$(BIN)/etcd-log-exporter serve --from-start examples/etcd.log $(ARGS)

test: lint components .venv/.installed
	EXPECT_COMPILED=1 $(BIN)/pytest $(ARGS)
	$(MAKE) quick

# .venv holds the compiled install. With PYTHONPATH, the source runs in its place.
quick: .venv/.dev
	env PYTHONPATH='$(CURDIR)' $(BIN)/pytest tests/core tests/report $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

components:
	scripts/get-components.sh
	tests/deploy/get-components.sh

bench: .venv/.dev .venv/.installed
	scripts/get-components.sh
	$(BIN)/python -m bench --exporter $(BIN)/etcd-log-exporter \
	  --exporter "env PYTHONPATH='$(CURDIR)' '$(CURDIR)/$(BIN)/etcd-log-exporter'" $(ARGS)

golden: .venv/.dev
	UPDATE_GOLDEN=1 $(BIN)/python -m pytest tests/core/test_golden.py

soak: .venv/.dev .venv/.installed
	SOAK=full $(BIN)/pytest -s tests/live/test_soak.py

fuzz: .venv/.dev
	$(BIN)/pip install --quiet atheris
	$(BIN)/python -m tests.core.fuzz -max_total_time=300 -max_len=1500 $(ARGS)

.venv/.installed: pyproject.toml setup.py $(SOURCES)
	@echo "Installing into .venv; compiling takes about a minute."
	$(PYTHON) -m venv .venv
	rm -rf build
	$(BIN)/pip install --quiet .
	touch $@

.venv/.dev: requirements-dev.txt pyproject.toml
	$(MAKE) .venv/.installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
