# Publishes the tag vVERSION. PyPI must list this workflow and the environment `pypi` as a
# trusted publisher; no token is stored.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  test:
    permissions:
      contents: read
    uses: ./.github/workflows/test.yml

  build:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install build twine
      - run: python -m build --outdir packages
      - run: twine check --strict packages/*
      - name: Check that the tag names this version
        run: test -f "packages/skillchop-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: packages/

  publish:
    # Only this job may ask PyPI for a token, and it runs none of the project's code.
    needs: [test, build]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: packages
          path: dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
