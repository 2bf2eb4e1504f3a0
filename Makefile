# Every target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo install test test-slow test-gpu lint format check-wheel bench bench-gpu bench-confidence bench-sweep accuracy clean

demo: install  ## Train the mirror model and TransE on the built-in graph, and print their table
	$(BIN)/kgx sweep model=mtranse,transe

install: $(VENV)/.installed  ## Install kgx alone

test: $(VENV)/.installed-dev  ## Run the tests
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist worksteal --durations 10

test-slow: $(VENV)/.installed-clusters check-wheel  ## Run the tests on real clusters, through Inductor, and on the benchmarks under KGX_DATA
	scripts/offline.sh $(BIN)/pytest -m slow -rs

test-gpu: $(VENV)/.installed-dev  ## Run the tests that need CUDA
	$(BIN)/python -c 'import torch; torch.zeros(1, device="cuda")'
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 -m gpu

lint: $(VENV)/.installed-dev  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

check-wheel: $(VENV)/.installed-dev  ## Install the wheel in a new environment, and run it from an empty folder
	scripts/check_wheel.sh $(BIN)/python

bench: $(VENV)/.installed-dev  ## Time kgx beside PyKEEN and TorchKGE, on large graphs, under awkward settings, and verb by verb
	$(BIN)/python -m scripts.bench_peers
	$(BIN)/python -m scripts.bench_models
	$(BIN)/python -m scripts.bench_scale
	$(BIN)/python -m scripts.bench_alignment
	$(BIN)/python -m scripts.bench_large
	$(BIN)/python -m scripts.bench_awkward
	$(BIN)/python -m scripts.bench_verbs

bench-gpu: $(VENV)/.installed  ## Time a step beside eager PyTorch, ranking, and whole runs, on CUDA
	$(BIN)/python -m scripts.bench_gpu

# OpenUKGE asks for NumPy 1, though the parts that are timed run on 2.
bench-confidence: $(VENV)/.installed-dev  ## Time an epoch and nDCG beside OpenUKGE
	$(BIN)/pip install --quiet --no-deps openukge==1.0.2
	$(BIN)/python -m scripts.bench_confidence

bench-sweep: $(VENV)/.installed-dev  ## Time a sweep's overhead and validation, and halving against the full grid
	$(BIN)/python -m scripts.bench_sweep

accuracy: $(VENV)/.installed-dev  ## Train the tuned recipes, and print their test results and times
	$(BIN)/python -m scripts.accuracy
	$(BIN)/python -m scripts.bench_clustering

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev,faiss,text,optuna,slurm,tensorboard,pykeen,torchkge]'
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-clusters: $(VENV)/.installed-dev
	$(INSTALL) '.[ray]'
	@touch $@
