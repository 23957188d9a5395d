name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Lint, test, check the figures, build the site
        run: bash .ci/run
      - name: Upload the regenerated figures
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: figures
          path: output/figures
      - name: Upload the site
        uses: actions/upload-artifact@v4
        with:
          name: site
          path: site
