name: Release

# A tag makes a draft release. A run by hand does all but that, as a rehearsal.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      EXECUTABLE: ${{ contains(matrix.target, 'windows') && 'rethread.exe' || 'rethread' }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --target "$TARGET" && rustup default stable
      - run: cargo build --locked --release --config .cargo/release.toml --target "$TARGET"
      - run: mkdir built && cp "target/$TARGET/release/$EXECUTABLE" built && "built/$EXECUTABLE" man built/man1
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: test "$("built/$EXECUTABLE" --version)" = "rethread ${GITHUB_REF_NAME#v}"
      - name: It is static, as the wheel's tags promise
        if: runner.os == 'Linux'
        run: file built/rethread | grep -E 'static(-pie|ally) linked'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: built

  package:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: binaries
      - run: python3 -m venv tools && tools/bin/pip install -r packaging/requirements.txt
      - run: tools/bin/python packaging/build.py binaries dist --homepage "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  install:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, npm: linux-x64 }
          - { runner: ubuntu-24.04-arm, npm: linux-arm64 }
          - { runner: macos-15, npm: darwin-arm64 }
          - { runner: macos-15-intel, npm: darwin-x64 }
          - { runner: windows-2025, npm: windows-x64 }
          - { runner: windows-11-arm, npm: windows-arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    env:
      PLATFORM: ${{ matrix.npm }}
      RETHREAD_DOWNLOAD_URL: http://127.0.0.1:8000
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: From npm
        run: |
          npm install --prefix from-npm --omit=optional ./dist/rethread-[0-9]*.tgz ./dist/rethread-"$PLATFORM"-*.tgz
          from-npm/node_modules/.bin/rethread demo
      - name: From the wheel
        run: |
          python -m pip install --no-index --find-links dist rethread-cli
          rethread demo
          python -m pip uninstall --yes rethread-cli
      - name: From the script
        run: |
          python -m http.server --bind 127.0.0.1 --directory dist 8000 &
          trap 'kill $!' EXIT
          curl -fsS --retry 10 --retry-connrefused -O "$RETHREAD_DOWNLOAD_URL/SHA256SUMS"
          if [ "$RUNNER_OS" = Windows ]; then
            env -u PSModulePath -u PSMODULEPATH powershell -NoProfile -ExecutionPolicy Bypass -File dist/install.ps1
            "$LOCALAPPDATA/Programs/rethread/rethread.exe" demo
          else
            sh dist/install.sh
            ~/.local/bin/rethread demo
          fi

  draft:
    if: github.ref_type == 'tag'
    needs: install
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
