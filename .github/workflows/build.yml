name: build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  debian:
    strategy:
      fail-fast: false
      matrix:
        release: [12, 13]
    runs-on: ubuntu-latest
    container:
      image: debian:${{ matrix.release }}
      options: --init --privileged # some tests make namespaces
    env:
      CI: "false" # under CI=true, a missing micromamba would fail its tests instead of skipping them
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: scripts/test

  # In Debian, whose apt knows a mirror for the bundled sources. The other jobs get those sources from this one.
  packages:
    runs-on: ubuntu-latest
    container: debian:13
    env:
      TOOLBOX_CACHE: /var/cache/toolbox
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: /var/cache/toolbox
          key: libraries-${{ hashFiles('cmake/**', 'pyproject.toml') }}
          restore-keys: libraries-
      - run: scripts/package portable
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: build/dist
      - uses: actions/upload-artifact@v4
        with:
          name: sources
          path: /var/cache/toolbox/downloads

  installed:
    needs: packages
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: pip install --no-index --only-binary=dbtoolbox-c --find-links=dist dbtoolbox-c
      - run: python packaging/try_example.py toolbox
      - if: runner.os != 'Windows'
        run: tests/compat/replay --server "$(command -v toolbox)" tests/compat/wire

  macos:
    needs: packages
    runs-on: macos-15
    env:
      TOOLBOX_CACHE: ${{ github.workspace }}/build/cache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v4
        with:
          name: sources
          path: build/cache/downloads
      - run: scripts/build
      - run: python packaging/try_example.py "$PWD/build/toolbox"
      - run: tests/compat/replay --server build/toolbox tests/compat/wire
      - run: tests/compat/config-check --server build/toolbox tests/compat/config/*sqlite.toml tests/compat/guards/sqlite.toml

  windows:
    needs: packages
    runs-on: windows-latest
    env:
      TOOLBOX_CACHE: ${{ github.workspace }}/build/cache
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: make patch perl tcl
          pacboy: cmake:p gcc:p ninja:p python:p
      - uses: actions/download-artifact@v4
        with:
          name: sources
          path: build/cache/downloads
      - run: cmake -B build -G Ninja -DTOOLBOX_LINK=bundled && cmake --build build --target toolbox
      - run: python packaging/try_example.py "$PWD/build/toolbox.exe"
