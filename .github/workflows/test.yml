name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-warehouses, test-versions]
    env:
      DBT_ARTIFACTS_TEST_SUDO: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade tests install the first release from its commit.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: matrix.target == 'test-warehouses'
        uses: mamba-org/setup-micromamba@v2
      - run: make ${{ matrix.target }}
