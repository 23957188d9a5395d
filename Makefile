# Needs Python 3.11+ and make. Each target first installs its pinned packages into .venv.
PYTHON ?= python3
BIN := .venv/bin
LIBRARY := $(shell find rankknn_lite -name '*.py')
EXECUTED := $(patsubst %,output/%,$(wildcard notebooks/*.ipynb))

.PHONY: reproduce quick check lab test lint browser-test install-test site bench bench-latent lock

reproduce: .venv/.base  # run every notebook and update figures/
	$(BIN)/rankknn reproduce

quick: .venv/.base  # small simulations, into output/quick/
	$(BIN)/rankknn reproduce --profile quick

check: .venv/.base  # fail if a number or verdict differs from figures/
	$(BIN)/rankknn reproduce --check --out output

lab: .venv/.base
	$(BIN)/jupyter lab notebooks/00-start-here.ipynb $(LAB_OPTIONS)

test: .venv/.with-test
	$(BIN)/pytest

lint: .venv/.with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install-test: .venv/.with-test  # install a wheel, and the last commit, into new environments
	$(BIN)/pytest -m install

browser-test: .venv/.with-test .venv/.with-browser site  # needs chromium on PATH
	$(BIN)/pytest -m browser -s

site: .venv/.with-site $(EXECUTED)
	$(BIN)/python docs/build_site.py

bench: .venv/.with-bench
	$(BIN)/python benchmarks/distances.py
	$(BIN)/python benchmarks/scale.py

bench-latent: .venv/.with-bench  # FILES may name wide tables of ratings to add
	$(BIN)/python benchmarks/latent.py $(FILES)

lock: .venv/.base
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml -o constraints.txt

output/notebooks/%.ipynb: notebooks/%.ipynb $(LIBRARY) | .venv/.base
	$(BIN)/rankknn reproduce $* --out output

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11+ is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.with-%: .venv/.base
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@
