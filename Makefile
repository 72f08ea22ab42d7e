# Every target sets up what it needs. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.dev
PIP := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
QUARTO_VERSION := 1.9.38
comma := ,
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-slow lint export pages lab docs test-install test-oldest same-weights
.PHONY: results results-relations results-relations-real results-steps results-real-case results-subtypes
.PHONY: results-corrections results-coverage results-raw-text bench bench-frozen bench-growth check-gpu
.PHONY: results-deidentify bench-patterns
.PHONY: results-labelling bench-labelling results-old-scores results-collection
.PHONY: results-type-names
.PHONY: results-spacy results-students bench-distil results-crossner results-teacher bench-encoders

demo: .venv/.base
	$(BIN)/te-ner demo
	@echo "te-ner is in $(BIN). To put it on your PATH: source $(BIN)/activate"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: settings.ini setup.py constraints.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PIP) --editable .
	@touch $@

.venv/.dev .venv/.lab: .venv/.%: settings.ini setup.py constraints.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PIP) --editable ".[dev,$*]"
	@touch $@ .venv/.base $(INSTALLED)

# Notebooks and tests run two at a time, one thread each, with a vector cache of their own.
# They start torch many times, which takes twice as long without stored bytecode.
test test-slow: export OMP_NUM_THREADS := 1
test test-slow: export PYTHONDONTWRITEBYTECODE :=

test: lint
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && TE_NER_CACHE=$$cache $(BIN)/nbdev_test --n_workers 2
	$(BIN)/pytest --numprocesses 2 -m 'not slow'

test-slow: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python tools/generated.py --check

# After editing a notebook: rewrite te_ner/ and README.md.
export: $(INSTALLED)
	$(BIN)/nbdev_clean
	$(BIN)/python tools/generated.py

# After a record has changed: rerun the pages that show records, since the site shows stored outputs.
pages: $(INSTALLED)
	$(BIN)/jupyter execute --inplace $$(grep -rlE 'papermill_runs/(records|laptop)' nbs --include='*.ipynb')
	$(MAKE) export

lab: .venv/.lab
	$(BIN)/jupyter lab nbs

docs: $(INSTALLED)
	rm -rf _proc
	tools/with_quarto.sh $(QUARTO_VERSION) sh -c 'nbdev_proc_nbs && quarto render _proc --no-execute'
	rm -rf _docs && mv _proc/_docs _docs
	$(BIN)/python tools/trim_site.py _docs
	$(BIN)/python tools/check_site.py _docs
	@echo "The site is at _docs/index.html"

# After a change that should leave training as it is: compare the weights with those of the commit REV.
REV ?= HEAD
same-weights: $(INSTALLED)
	old=$$(mktemp -d) && trap 'rm -rf "$$old"' EXIT && git archive $(REV) te_ner | tar -x -C $$old && \
	PYTHONPATH=$$old $(BIN)/python tests/weights.py > $$old/weights && \
	PYTHONPATH=$(CURDIR) $(BIN)/python tests/weights.py | diff $$old/weights - && echo "The weights are the same."

# These build environments of their own.
test-install: $(INSTALLED)
	tools/check_install.sh

# The lowest version of every direct dependency, and tests that between them reach each one.
OLDEST := .venv/oldest
OLDEST_TESTS := same_entities or int8 or sentencepiece or full_disk or loaded_tagger or draft_is_cleared \
	or parquet or i2b2 or closed_pipe or attach_keeps or test_catalog or sweep_survives or absent_cache \
	or its_token
test-oldest: export OMP_NUM_THREADS := 1
test-oldest: export PYTHONDONTWRITEBYTECODE :=
test-oldest: | $(BIN)/python
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/pip install --quiet uv
	$(OLDEST)/bin/uv pip install --python $(OLDEST) --resolution lowest-direct --editable ".[study]"
	$(OLDEST)/bin/uv pip install --python $(OLDEST) --quiet pytest pytest-xdist markdown-it-py hypothesis seqeval
	$(OLDEST)/bin/pytest --numprocesses 2 -k '$(OLDEST_TESTS)'

# The published figures. Corpora come from TE_NER_DATA, or else are downloaded.
results: $(INSTALLED)
	$(BIN)/te-ner sweep papermill_runs/laptop.toml

# $(call run,NOTEBOOK,RECORDS,PARAMETERS)
run = mkdir -p papermill_runs/executed && $(BIN)/papermill papermill_runs/$(1).ipynb \
	papermill_runs/executed/$(1).ipynb -p records papermill_runs/records/$(2) $(3)

results-relations: $(INSTALLED)
	for split in 0 1 2; do $(call run,relations,relations,-p split $$split) || exit; done

results-relations-real: $(INSTALLED)
	$(call run,crossner_relations,crossner_relations)

results-steps: $(INSTALLED)
	for order in 0 1 2; do $(call run,steps,steps,-p order $$order) || exit; done

results-corrections: $(INSTALLED)
	for model in corpus hub; do $(call run,corrections,corrections,-p model $$model) || exit; done

results-coverage: $(INSTALLED)
	$(call run,coverage,coverage)

results-real-case: $(INSTALLED)
	$(call run,real_case,real_case)

results-subtypes: $(INSTALLED)
	$(call run,subtypes,subtypes)

results-type-names: $(INSTALLED)
	$(call run,type_names,type_names)

results-old-scores: $(INSTALLED)
	$(call run,old_scores,old_scores)

results-deidentify: $(INSTALLED)
	$(BIN)/pip install presidio-analyzer
	$(call run,deidentify,deidentify)

bench-patterns: export OMP_NUM_THREADS := 1
bench-patterns: $(INSTALLED)
	$(call run,patterns_benchmark,deidentify)

results-collection: $(INSTALLED)
	$(call run,collection_memory)

results-spacy: $(INSTALLED)
	$(call run,spacy,spacy)

results-raw-text: $(INSTALLED)
	$(call run,raw_text,raw_text)

results-labelling: $(INSTALLED)
	$(call run,labelling,labelling)
	$(call run,labelling_parent,labelling_parent)

results-teacher: $(INSTALLED)
	$(call run,teacher_epochs)

results-crossner: $(INSTALLED)
	$(call run,crossner,crossner)
	$(call run,crossner,crossner,-p ways finetune -p domains ai$(comma)music)

results-students: $(INSTALLED)
	$(call run,distil_students,distil)

# These are timed: run them on an idle machine.
bench: $(INSTALLED)
	$(call run,predict_benchmark)
	$(call run,finetune_benchmark)

bench-frozen: $(INSTALLED)
	$(call run,expand_benchmark)

check-gpu: $(INSTALLED)
	$(BIN)/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "torch finds no GPU")'
	$(BIN)/pytest -k cuda
	$(call run,finetune_benchmark,,-p device cuda -p encoder google-bert/bert-base-cased)

bench-labelling: $(INSTALLED)
	$(call run,labelling_benchmark)

bench-distil: $(INSTALLED)
	$(call run,distil_benchmark,distil)

bench-encoders: export OMP_NUM_THREADS := 1
bench-encoders: $(INSTALLED)
	$(call run,encoder_benchmark)

bench-growth: $(INSTALLED)
	$(call run,growth_benchmark)

-include names.mk
