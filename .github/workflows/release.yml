# Builds the Python package: an abi3 wheel for each platform, and the sdist.
# A tag such as v0.1.0 also publishes them. PyPI must list this workflow and the environment `pypi` as a trusted publisher.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    name: Wheel for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own architecture, so that it can run there.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11" # The oldest that the wheel is for.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          args: --release --out dist
          rust-toolchain: stable
          manylinux: "2_28"
      - name: Install the wheel
        run: python -m pip install dist/*.whl
      - name: Run it outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          manymat devices
          python - <<'END'
          import numpy as np
          import manymat.linalg as la

          x = np.random.default_rng(0).normal(size=(100, 4, 4))
          a = x + x.mT
          values, vectors = la.eigh(a)
          np.testing.assert_allclose(values, np.linalg.eigvalsh(a), atol=1e-12)
          np.testing.assert_allclose(a @ vectors, vectors * values[:, None, :], atol=1e-12)
          END
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.target }}
          path: dist/*.whl
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
          rust-toolchain: stable
      - name: Check that the tag names the package's version
        if: github.ref_type == 'tag'
        run: ls "dist/manymat-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v6
        with:
          name: dist-source
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
