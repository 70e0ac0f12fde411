PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CONFIGS := figure1 figure1-strong figure1-dna field diversity sensitivity sensitivity-tuned orders traps scaling
SCRIPTS := noise gibbs gibbs_budgets gibbs_ablation published dynamics_convergence dynamics_learning dynamics_mixtures

.DEFAULT_GOAL := help
.PHONY: help test oldest lint results bench small-budgets pbo $(CONFIGS) $(SCRIPTS)

help: ## List these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/  make \1\t\2/p' Makefile | expand -t 22

figure1: ## Recompute the paper's Figure 1 into results/figure1
scaling: ## Tune and compare six algorithms on three problems at four sizes, into results/scaling

$(CONFIGS): $(VENV)/.installed
	$(BIN)/maxent-eda run configs/$@.yaml --overwrite

pbo: $(VENV)/.installed-ioh
	$(BIN)/maxent-eda run configs/$@.yaml --overwrite

test: $(VENV)/.installed-dev ## Run the tests
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

oldest: | $(BIN)/python ## Run the tests on the oldest libraries that pyproject.toml allows
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --extra dask --extra ioh pyproject.toml > $(VENV)/oldest.txt
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/oldest
	$(BIN)/uv pip install --quiet --python $(VENV)/oldest --constraint $(VENV)/oldest.txt --editable ".[dev]"
	OPENBLAS_NUM_THREADS=1 $(VENV)/oldest/bin/pytest $(TESTS)

lint: $(VENV)/.installed-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

results: $(CONFIGS) pbo $(SCRIPTS) ## Recompute every study under results/ but gibbs-files and the two below

$(SCRIPTS): $(VENV)/.installed-bench
	$(BIN)/python -m experiments.$@

bench: $(VENV)/.installed-bench ## Measure every algorithm's speed, beside other libraries
	$(BIN)/python -m experiments.bench $(ROWS)

small-budgets: $(VENV)/.installed-rivals ## Compare maximize with Optuna, SMAC and Nevergrad at 100 evaluations
	OMP_NUM_THREADS=1 PYTHONHASHSEED=0 $(BIN)/python -m experiments.small_budgets $(OPTIONS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[$*]"
	touch $@
