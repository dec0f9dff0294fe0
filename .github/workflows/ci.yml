# The commands of the Linux jobs have been run on Linux. This file has not been run on GitHub, nor any test on macOS or
# Windows.
name: CI
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1"
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Ubuntu's chromium is a snap
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ runner.os }}-${{ hashFiles('src/stepsight/features/hub.py') }}
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install --constraint requirements.lock --editable ".[dev]"
      - run: pytest -m "not slow and not network"
      - run: python tools/try_package.py wheel

  light-install:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install build pre-commit
      - run: python tools/try_package.py wheel git hook
      - uses: ./
        with:
          path: src/stepsight/example/pancakes.md

  lowest-versions:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lowest TESTS="--ignore tests/web/test_browser.py"
