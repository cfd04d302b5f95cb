# Not ?=, since GitHub's runners export CONDA as a folder. `make CONDA=...` still overrides this.
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))) $(MAMBA_EXE) $(CONDA_EXE))
# Likewise, some shells export ENV as their start-up file.
ENV := kickbook
TOOL = $(notdir $(CONDA))
RUN = "$(CONDA)" run $(if $(filter conda,$(TOOL)),--no-capture-output) -n $(ENV)
# A file's tests share their fixtures, and so stay in one process.
PYTEST = $(RUN) pytest -n 2 --dist loadfile

# This clone's code, whichever clone the environment was last installed from.
export PYTHONPATH := $(CURDIR)/src
# Without compiled modules, every kernel takes seconds longer to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: arena bench book env lint published test test-all test-books

book: env
	$(RUN) quarto render $(if $(PROFILE),--profile $(PROFILE))
	@echo
	@echo "The book: $(CURDIR)/_book/index.html"
	@echo "To rerun a chapter with quarto, first: $(TOOL) activate $(ENV)"

lint: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

test: lint
	$(PYTEST) -m "not slow and not book"

# The whole book and a reader's own, rendered under the quick profile.
test-books: env
	$(PYTEST) -m book

test-all: lint
	$(PYTEST)

# TABLES is the folder of `make arena`; without it, only the cars. ARGS=--help lists the options.
bench: env
	$(RUN) python benchmarks/grid.py
	$(RUN) python benchmarks/tuning.py $(if $(TABLES),--tables "$(TABLES)") $(ARGS)

# docs/results.md says where the tables come from. AUTOGLUON is a Python that has it installed.
arena: env
	@test -n "$(TABLES)" || { echo "Name the folder of tables: make arena TABLES=folder"; exit 1; }
	$(RUN) python benchmarks/arena.py "$(TABLES)" $(if $(AUTOGLUON),--autogluon "$(AUTOGLUON)")

# Renders the book, and freezes its results in published/.
published: env
	$(if $(PROFILE),QUARTO_PROFILE=$(PROFILE)) $(RUN) python scripts/edition.py refresh

# The environment remembers what it was made from, and is brought up to date when that changes.
env:
	@test -n "$(CONDA)" || { \
	  echo "kickbook needs micromamba, mamba or conda. To get micromamba, see"; \
	  echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; exit 1; }
	@wanted="$$(cat environment.yml pyproject.toml | cksum) $(CURDIR)"; \
	prefix="$$($(RUN) printenv CONDA_PREFIX 2>/dev/null)"; \
	if [ -z "$$prefix" ] || [ ! -d "$$prefix/conda-meta" ]; then \
	  "$(CONDA)" env create --yes -n $(ENV) -f environment.yml || exit 1; \
	elif [ "$$(cat "$$prefix/.kickbook" 2>/dev/null)" != "$$wanted" ]; then \
	  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env update -n $(ENV) -f environment.yml || exit 1; \
	else exit 0; fi; \
	echo "$$wanted" > "$$($(RUN) printenv CONDA_PREFIX)/.kickbook"
