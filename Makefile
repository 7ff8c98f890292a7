PYTHON ?= python3
BIN := .venv/bin
WORKBENCH := $(BIN)/python -m tokenizer_lib
BENCHMARKS ?= splitting reading training commands superwords parity comparing bigram extending new_rows trimming encoding encoding_corpora token_files chat_labels packing hosting page
BENCH_CORPORA ?= $(HOME)/.cache/tokenizer-workbench/corpora
BENCH_MEMORY_KB ?= 12000000
export BENCH_CORPORA

.PHONY: run test test-all lint bench corpora shipped

run: .venv/.has-app
	$(WORKBENCH) serve

# The quick tier: no browser, and a file to each core.
test: .venv/.has-dev
	$(BIN)/python -m pytest -m "not slow" --numprocesses logical --maxprocesses 4 --dist loadfile

# Only two files at a time, because each has a browser, a page and that page's workers.
test-all: test
	$(BIN)/python -m pytest -m slow --numprocesses logical --maxprocesses 2 --dist loadfile

lint: .venv/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One at a time, each under a cap on time and memory. A missed target does not stop the others.
bench: .venv/.has-bench
	@status=0; for name in $(BENCHMARKS); do \
		(ulimit -d $(BENCH_MEMORY_KB); timeout 3600 $(BIN)/python -m benchmarks.$$name) || status=1; \
	done; exit $$status

corpora:
	$(PYTHON) benchmarks/build_corpora.py $(BENCH_CORPORA)

# Their text is public, so no entry needs to be kept out.
shipped: .venv/.has-app
	$(WORKBENCH) train --sample manual --kind bpe --vocab-size 4000 --min-documents 1 --out trained_tokenizers/sample-manual-bpe --overwrite
	$(WORKBENCH) train --sample code --kind bpe --splitting gpt4 --vocab-size 4000 --min-documents 1 --out trained_tokenizers/sample-code-bpe --overwrite
	$(WORKBENCH) train --sample multilingual --kind unigram --vocab-size 3000 --min-documents 1 --out trained_tokenizers/sample-multilingual-unigram --overwrite

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.has-app: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.has-dev .venv/.has-bench: .venv/.has-%: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.has-app
