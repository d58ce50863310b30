# Each target sets up what it needs in .venv, and rebuilds after a source has changed.

PYTHON ?= python3
# For example: make test PYTEST_FLAGS='-k suppression'
PYTEST_FLAGS ?= -n auto

BIN := .venv/bin
INSTALLED := .venv/installed
SOURCES := pyproject.toml $(wildcard setup.py) \
	$(shell find src -type f \( -name '*.py' -o -name '*.pyi' -o -name '*.[chS]' -o -name '*.map' \))

.PHONY: picture demo test lint golden llvm clean

demo: llvm
	@printf '\n== A program with a wrong map clause\n'
	$(BIN)/tofrom run examples/saxpy.c || test $$? = 66
	@printf '\n== The same program, mended\n'
	$(BIN)/tofrom run examples/saxpy_fixed.c

test: llvm
	$(BIN)/pytest $(PYTEST_FLAGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Rewrites the expected reports from what tofrom says now. Read the difference before committing.
golden: llvm
	$(BIN)/pytest $(PYTEST_FLAGS) tests/report/test_golden.py --update-golden

# Redraws the README's picture. Needs Chromium.
picture: llvm
	mkdir -p build
	$(BIN)/tofrom run --profile --report=build/report.html examples/jacobi.c
	chromium --headless --no-sandbox --hide-scrollbars --window-size=1280,952 \
		--screenshot=docs/images/report.png build/report.html

llvm: $(INSTALLED)
	$(BIN)/tofrom setup

clean:
	rm -rf .venv build dist src/*.egg-info src/tofrom/native/lib
	find src -name '*.so' -delete

$(INSTALLED): $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@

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
	$(PYTHON) -m venv .venv
