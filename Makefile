PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(shell find shapeext csrc -name '*.pyx' -o -name '*.pxd' -o -name '*.[ch]')

.PHONY: demo test lint benchmarks clean

demo: .venv/built
	$(BIN)/shapeext demo

test: .venv/built .venv/extra-test
	$(BIN)/python -m pytest

lint: .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $$(git ls-files '*.pyx' '*.pxd')
	$(BIN)/mypy

benchmarks: .venv/built .venv/extra-benchmarks
	$(BIN)/python -m benchmarks --data $(DATA)

clean:
	rm -rf .venv build dist demo-output *.egg-info
	find shapeext -name '*.so' -delete

.venv/tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "setuptools>=77" "Cython>=3.1" "numpy>=2.0"
	touch $@

# Building in place first keeps the objects in build/, so that a change recompiles only what it touches.
.venv/built: .venv/tools setup.py $(COMPILED)
	$(BIN)/python setup.py --quiet build_ext --inplace
	test .venv/built -nt .venv/tools || $(BIN)/python -m pip install --quiet --no-build-isolation --editable .
	touch $@

.venv/extra-%: .venv/tools | .venv/built
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[$*]"
	touch $@
