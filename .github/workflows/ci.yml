name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup toolchain install stable --profile default && rustup default stable
      - name: Let the host rig make its network namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile default && rustup default stable
      - run: brew install tmux
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo run --locked -- demo
      - run: cargo test --locked --no-fail-fast

  windows:
    runs-on: windows-2025
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - name: Check out the links among the fixtures as links
        run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile default && rustup default stable
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo run --locked -- demo
      - run: cargo test --locked --no-fail-fast
