PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# Your own class once it has handed in, and until then the demo's.
COURSE ?= $(if $(wildcard submitted),.,course-demo)
LESSON ?= 01
export PATH := $(BIN):$(PATH)

.PHONY: lab demo mark formgrader test test-slow lint verify requirements

lab: $(VENV)/installed  ## open the course as a learner; for options, make lab ARGS="--update"
	$(BIN)/course lab $(ARGS)

demo: $(VENV)/installed  ## take a sample class through an instructor's week
	$(BIN)/course demo

course-demo: | $(VENV)/installed
	$(BIN)/course demo

mark: $(VENV)/installed | $(COURSE)  ## open the marking page; for another lesson, make mark LESSON=03
	cd $(COURSE) && $(BIN)/course mark $(LESSON) $(ARGS)

formgrader: $(VENV)/installed  ## nbgrader's own screens: the menu Nbgrader, then Formgrader
	cd $(or $(wildcard $(COURSE)),.) && $(BIN)/jupyter lab $(ARGS)

test: $(VENV)/installed-test
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(VENV)/installed-test
	$(BIN)/pytest -n 2 --dist loadfile -m slow

lint: $(VENV)/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

verify: $(VENV)/installed  ## prove every exercise's checks
	$(BIN)/course verify

requirements:  ## pin what pyproject.toml asks for; needs uv
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make requirements" -o requirements.txt
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-annotate --extra test -c requirements.txt \
		--custom-compile-command "make requirements" -o requirements-test.txt

$(VENV)/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Try: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -r requirements.txt -e .
	touch $@

$(VENV)/installed-test: requirements-test.txt $(VENV)/installed
	$(BIN)/pip install -q -r requirements-test.txt
	touch $@
