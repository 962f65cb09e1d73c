PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(shell find shapeext csrc -name '*.pyx' -o -name '*.pxd' -o -name '*.[ch]')
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
WHEEL_PYTHON := build/wheel-tools/bin/python
TARGETS ?= linux-x86_64 linux-aarch64 windows-x86_64 macos-aarch64 macos-x86_64

.PHONY: demo test test-network lint benchmarks wheels sanitize clean

demo: .venv/built
	$(BIN)/shapeext demo

test: .venv/built .venv/extra-test
	$(BIN)/python -m pytest $(TESTS)

# These download ResNet-18.
test-network: .venv/built .venv/extra-test .venv/extra-network
	SHAPEEXT_NETWORK=1 $(BIN)/python -m pytest tests/network

lint: .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $$(git ls-files '*.pyx' '*.pxd')
	$(BIN)/mypy

benchmarks: .venv/built .venv/extra-benchmarks .venv/extra-network
	$(BIN)/python -m benchmarks --data $(DATA) --page docs/benchmarks.md

wheels: build/wheel-tools/installed
	$(WHEEL_PYTHON) -m wheels.build --targets $(TARGETS)
	$(if $(filter linux-$(shell uname -m),$(TARGETS)),$(WHEEL_PYTHON) -m wheels.check -- $(TESTS))
	$(if $(filter windows-$(shell uname -m),$(TARGETS)),$(WHEEL_PYTHON) -m wheels.wine -- $(TESTS))

# In a copy, so that the usual build stays. Python itself is not instrumented, hence the preloading, and
# it frees little at exit, hence no leak check. Reports must get past pytest's capture, and Chromium
# hangs when it inherits the preloaded runtime.
sanitize: .venv/extra-test
	rm -rf build/sanitize && mkdir -p build/sanitize
	cp -R setup.py pyproject.toml *.md benchmarks csrc docs examples scripts shapeext tests wheels build/sanitize
	find build/sanitize -name '*.so' -delete
	cd build/sanitize && SHAPEEXT_CFLAGS="-O1 -g1 $(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
		$(abspath $(BIN))/python setup.py --quiet build_ext --inplace
	cd build/sanitize && PYTHONPATH="$$PWD" ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) libstdc++.so.6" \
		$(abspath $(BIN))/python -m pytest --capture=sys -k "not chromium" $(TESTS)

clean:
	rm -rf .venv build dist demo-output *.egg-info
	find shapeext -name '*.so' -delete

build/wheel-tools/installed: wheels/requirements.txt
	$(PYTHON) -m venv build/wheel-tools
	$(WHEEL_PYTHON) -m pip install --quiet --requirement $<
	touch $@

.venv/tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "setuptools>=77" "Cython>=3.1"
	touch $@

# Building in place first keeps the objects in build/, so that a change recompiles only what it touches.
.venv/built: .venv/tools setup.py $(COMPILED)
	$(BIN)/python setup.py --quiet build_ext --inplace
	test .venv/built -nt .venv/tools || $(BIN)/python -m pip install --quiet --no-build-isolation --editable .
	touch $@

# shapeext is installed by now, so pip only adds the extra; naming the path would compile it all again.
.venv/extra-%: .venv/tools | .venv/built
	$(BIN)/python -m pip install --quiet "shapeext[$*]"
	touch $@
