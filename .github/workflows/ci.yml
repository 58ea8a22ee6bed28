name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.96.0

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -c clippy -c rustfmt -t wasm32-unknown-unknown
      # The scripts get SeaweedFS, actionlint and cargo-deny through it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/recall-build/target
            ~/.cargo/registry
          key: checks-${{ env.RUSTUP_TOOLCHAIN }}-${{ hashFiles('Cargo.lock') }}
          restore-keys: checks-${{ env.RUSTUP_TOOLCHAIN }}-
      # Some tests need a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -t wasm32-unknown-unknown
      - run: cargo test --workspace --locked --no-fail-fast
        env:
          # The usual one on a Mac is behind a link.
          TMPDIR: ${{ runner.temp }}
      - if: runner.os == 'macOS' && !cancelled()
        run: scripts/test-launchd

  archive:
    strategy:
      fail-fast: false
      matrix:
        # The older Ubuntu, so that the binaries run with an older glibc too.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal -t wasm32-unknown-unknown
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: recall-${{ matrix.os }}
          path: target/dist/recall-*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [checks, other-systems, archive]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v4
        with:
          pattern: recall-*
          merge-multiple: true
          path: dist
      - run: scripts/describe-release dist --tag "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes 'See CHANGELOG.md for what changed, and how to upgrade.'
        env:
          GH_TOKEN: ${{ github.token }}
