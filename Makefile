# Needs Python 3.11+ and make. Each target first installs its pinned packages into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: reproduce quick check check-portable seeds lab test lint browser-test install-test grading-test lowest \
	handout site bench bench-latent bench-versus lock

reproduce: .venv/.base  # run every notebook and update figures/, the outputs and the README
	$(BIN)/rankknn reproduce
	$(BIN)/python docs/claims_table.py

quick: .venv/.base  # small simulations, into output/quick/
	$(BIN)/rankknn reproduce --profile quick

check: .venv/.base  # fail if a number, verdict or output differs from the committed one
	$(BIN)/rankknn reproduce --check --out output

# Asks numba and NumPy for the oldest instructions that they support, and so for other rounding.
check-portable: export NUMBA_CPU_NAME := generic
check-portable: export NPY_DISABLE_CPU_FEATURES := X86_V3 X86_V4 AVX512_ICL AVX512_SPR
check-portable: .venv/.base  # the same check under a second instruction set
	$(BIN)/rankknn reproduce --check --out output/portable

seeds: .venv/.base  # fail if a verdict changes with the seed; ARGS="3 7 --seeds 1 2" runs a part
	$(BIN)/python benchmarks/seeds.py $(ARGS)

lab: .venv/.base
	$(BIN)/jupyter lab notebooks/00-start-here.ipynb $(LAB_OPTIONS)

test: .venv/.with-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadgroup

lint: .venv/.with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install-test: .venv/.with-test  # install a wheel, and the last commit, into new environments
	$(BIN)/pytest -m install

grading-test: .venv/.with-test .venv/.with-grading
	$(BIN)/pytest -m grading

handout: .venv/.with-grading  # make the students' copy of the lab from its source
	cd lab && ../$(BIN)/nbgrader generate_assignment lab --force --no-db
	cp lab/release/lab/lab.ipynb lab/lab.ipynb

lowest: .venv/.base  # the docs' examples and every quick lesson, at the lowest versions we state
	$(BIN)/pip install --quiet -c constraints.txt uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python output/lowest
	$(BIN)/uv pip install --quiet --python output/lowest --resolution lowest-direct -e . 'scikit-learn>=1.5'
	$(BIN)/uv pip install --quiet --python output/lowest -c constraints.txt pytest hypothesis
	output/lowest/bin/pytest -W error::FutureWarning tests/test_docs.py tests/test_cli.py tests/test_read_tables.py
	output/lowest/bin/rankknn reproduce --profile quick --out output/lowest/run

browser-test: .venv/.with-test .venv/.with-browser site  # needs chromium on PATH
	$(BIN)/pytest -m browser -s

site: .venv/.with-site  # needs git, and npm the first time
	$(BIN)/python docs/build_site.py

bench: .venv/.with-bench
	$(BIN)/python benchmarks/distances.py
	$(BIN)/python benchmarks/scale.py

bench-latent: .venv/.with-bench  # for ARGS, see benchmarks/latent.py --help
	$(BIN)/python benchmarks/latent.py $(ARGS)

bench-versus: .venv/.base  # OTHER is another checkout
	$(BIN)/python benchmarks/versus.py $(OTHER) $(ARGS)

lock: .venv/.base
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml -o constraints.txt

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11+ is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.with-%: .venv/.base
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@
