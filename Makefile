# Each target sets up what it needs in .venv, and rebuilds after a source has changed.

PYTHON ?= python3
# For example: make test PYTEST_FLAGS='-k suppression'
PYTEST_FLAGS ?=
# With COMPILED=1, mypyc compiles the hot modules, as in an installed tofrom. That takes minutes.
COMPILED ?=
WHEEL_PYTHONS ?= python3.11 python3.12 python3.13 python3.14

BIN := .venv/bin
BUILT := .venv/built-$(if $(COMPILED),compiled,interpreted)
TOOLS := .venv/tools
C_SOURCES := $(shell find src/tofrom/native -path '*/lib' -prune -o -type f ! -name '*.pyc' ! -name '*.so' -print)
SOURCES := pyproject.toml setup.py $(C_SOURCES) $(if $(COMPILED),$(shell find src -name '*.py'))
PYTEST := $(BIN)/pytest -n auto --dist worksteal $(PYTEST_FLAGS)
PIP_INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: demo test test-full quick lint golden picture wheels llvm bytecode clean

demo: llvm
	@printf '\n== A program with a wrong map clause\n'
	$(BIN)/tofrom run examples/saxpy.c || test $$? = 66
	@printf '\n== The same program, mended\n'
	$(BIN)/tofrom run examples/saxpy_fixed.c

test: $(TOOLS) llvm bytecode
	$(PYTEST) -m 'not repeat'

# Adds the tests marked `repeat`: the same checks at other optimisation levels, and the like.
test-full: $(TOOLS) llvm bytecode
	$(PYTEST)

quick: $(TOOLS) llvm bytecode
	$(PYTEST) -m 'not repeat' @tests/quick.txt

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python tests/c_layers.py

# Rewrites the expected reports from what tofrom says now. Read the difference before committing.
golden: $(TOOLS) llvm
	$(PYTEST) tests/report/test_golden.py tests/compilers/test_registry.py --update-golden

# Redraws the README's picture. Needs Chromium.
picture: llvm
	mkdir -p build
	$(BIN)/tofrom run --profile --report=build/report.html examples/jacobi.c
	chromium --headless --no-sandbox --hide-scrollbars --window-size=1280,952 \
		--screenshot=docs/images/report.png build/report.html
	$(BIN)/python tests/report/tutorial_pictures.py

# Each wheel is built from the source archive, which shows that the archive is complete.
wheels: | $(BIN)/pip
	$(foreach python,$(WHEEL_PYTHONS),$(call need,$(python) -m pip --version,\
		$(python) is missing or has no pip; WHEEL_PYTHONS lists the interpreters)$(newline))
	$(PIP_INSTALL) auditwheel build patchelf twine
	rm -rf dist build/wheels
	$(BIN)/python -m build --sdist
	$(foreach python,$(WHEEL_PYTHONS),\
		$(python) -m pip wheel --no-deps --no-cache-dir --wheel-dir build/wheels dist/*.tar.gz$(newline))
	PATH="$(BIN):$$PATH" auditwheel repair --plat manylinux_2_34_x86_64 --wheel-dir dist build/wheels/*
	$(BIN)/twine check --strict dist/*

llvm: $(BUILT)
	@echo '== Looking for LLVM'
	@$(BIN)/tofrom setup

# The tests start Python thousands of times, and PYTHONDONTWRITEBYTECODE may be set.
bytecode: $(BUILT)
	@$(BIN)/python -m compileall -q src

clean:
	rm -rf .venv build dist src/*.egg-info src/tofrom/native/lib
	find src -name '*.so' -delete

# $(call install,EXTRAS). A compiled module that was left behind would hide its source.
define install
	@echo '== Installing tofrom$(1) in .venv, and compiling its C$(if $(COMPILED), and its hot modules)'
	@rm -f .venv/built-*
	@find src -name '*.cpython-*.so' -delete
	@TOFROM_INTERPRETED=$(if $(COMPILED),,1) $(PIP_INSTALL) --editable '.$(1)'
	@touch $(BUILT)
endef

$(BUILT): $(SOURCES) | $(BIN)/pip
	$(call install)

$(TOOLS): pyproject.toml | $(BIN)/pip
	$(call install,[dev])
	@touch $@

define newline


endef

# $(call need,TEST,WHAT IS MISSING AND THE REMEDY)
need = @$(1) >/dev/null 2>&1 || { echo "make: $(strip $(2))" >&2; exit 1; }
setting = "$$($(PYTHON) -c 'import sysconfig; print(sysconfig.get_config_var("$(1)"))')"

$(BIN)/pip:
	$(call need,$(CC) --version,there is no C compiler named $(CC); install gcc)
	$(call need,$(PYTHON) -c 'import sys; sys.exit(sys.hexversion < 0x030B0000)',\
		$(PYTHON) is missing or older than 3.11; name another with PYTHON=python3.11)
	$(call need,$(PYTHON) -c 'import ensurepip',\
		$(PYTHON) cannot make a virtual environment; install python3-venv)
	$(call need,test -f $(call setting,INCLUDEPY)/Python.h,\
		$(PYTHON) has no Python.h; install python3-dev)
	$(call need,ls $(call setting,LIBDIR)/libpython$(call setting,LDVERSION).so*,\
		$(PYTHON) has no shared library; install python3-dev or build it with --enable-shared)
	@echo '== Making a virtual environment in .venv'
	@$(PYTHON) -m venv .venv
