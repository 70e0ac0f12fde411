PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
STUDIES := gibbs published sensitivity orders traps dynamics_convergence dynamics_learning dynamics_mixtures

.DEFAULT_GOAL := help
.PHONY: help figure1 field test lint results bench $(STUDIES)

help: ## List these targets
	@sed -n 's/^\([a-z0-9]*\):.*## \(.*\)/  make \1\t\2/p' Makefile | expand -t 17

figure1: $(VENV)/.installed ## Recompute the paper's Figure 1 into results/figure1
	$(BIN)/maxent-eda run configs/figure1.yaml --overwrite

field: $(VENV)/.installed ## Run the field's algorithms on Figure 1's landscapes, into results/field
	$(BIN)/maxent-eda run configs/field.yaml --overwrite

test: $(VENV)/.installed-dev ## Run the tests
	$(BIN)/pytest -n auto --maxprocesses 4

lint: $(VENV)/.installed-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

results: figure1 field $(STUDIES) ## Recompute every study under results/ but the benchmark

$(STUDIES): $(VENV)/.installed-bench
	$(BIN)/python -m experiments.$@

bench: $(VENV)/.installed-bench ## Measure speed beside NumPy, JAX, DEAP and pymoo
	$(BIN)/python -m experiments.bench
	$(BIN)/python -m experiments.bench.sequential

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
