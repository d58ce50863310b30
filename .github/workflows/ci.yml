name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      # An init reaps the devices of killed programs. gdb and .ci/without-llvm need the rest.
      options: >-
        --init --cap-add=SYS_PTRACE --cap-add=SYS_ADMIN
        --security-opt seccomp=unconfined --security-opt apparmor=unconfined
    steps:
      - run: apt-get update -qq && apt-get install -y -qq ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --system --add safe.directory "$GITHUB_WORKSPACE" && bash .ci/run

  wheels:
    runs-on: ubuntu-22.04 # its C library is old enough for manylinux_2_34
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.11
            3.12
            3.13
            3.14
      - run: make wheels
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  install:
    needs: wheels
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: |
          pip install --only-binary=:all: dist/*-cp${VERSION/./}-*.whl pytest
          tofrom setup
          tofrom doctor
          pytest examples
        env:
          VERSION: ${{ matrix.python }}
