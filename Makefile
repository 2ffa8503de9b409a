# `make demo ONLY=pricing,captcha` installs and runs only what those pipelines need.
BIN := .venv/bin
COMMA := ,
ONLY_OPTION := $(if $(ONLY),--only $(ONLY))

.PHONY: setup demo up test faults lint format openapi lock bench

setup: .venv/installed
	@$(BIN)/backroom setup --yes $(ONLY_OPTION)

.venv/installed: requirements.lock pyproject.toml
	@sh scripts/venv.sh
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@

.venv/javascript/installed: scripts/package.json functions/backroom/browser/package.json | .venv/installed
	@sh scripts/javascript_tools.sh
	@touch $@

demo: setup
	@$(BIN)/backroom demo $(ONLY_OPTION)

up: setup
	@$(BIN)/backroom up $(ONLY_OPTION)

test: setup lint
	@sh scripts/test_tools.sh
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

# The long runs. Another SEED gives other work and other faults.
faults: setup .venv/javascript/installed
	$(BIN)/pytest -m thorough --capture=no --verbose --seed $(or $(SEED),1)

lint: .venv/installed .venv/javascript/installed
	$(BIN)/python scripts/lint_javascript.py
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/lint_template.py

format: .venv/installed .venv/javascript/installed
	$(BIN)/ruff check --fix --exit-zero --quiet
	$(BIN)/ruff format
	.venv/javascript/node_modules/.bin/biome check --write --linter-enabled=false --no-errors-on-unmatched

openapi: .venv/installed
	$(BIN)/python -m backroom.operations.api.reference.openapi > docs/openapi.json

bench: setup
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --requirement benchmarks/requirements.txt
	$(BIN)/python benchmarks/run.py $(subst $(COMMA), ,$(ONLY))

# Runs the built artifacts on a local stack. Needs Linux, root, sam, debootstrap, bubblewrap and micromamba: see docs/deployment.md.
.PHONY: check-deploy
check-deploy: setup
	$(BIN)/pytest --verbose --override-ini "python_files=check_*.py" tests/deployment/built

# Needs uv. Plain requirement files are used because uv.lock would name the registry.
COMPILE := uv pip compile --quiet --no-annotate --no-header
lock:
	$(COMPILE) --universal --python-version 3.11 pyproject.toml --group dev -o requirements.lock
	$(COMPILE) --python-version 3.13 --python-platform linux -c requirements.lock \
		layers/backbone/requirements.in -o layers/backbone/requirements.txt
