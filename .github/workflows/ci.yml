name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
          cache-dependency-path: "**/package-lock.json"
      - uses: mamba-org/setup-micromamba@v3
      - run: rustup toolchain install 1.95.0 --component clippy,rustfmt && rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      # The editors and linters that scripts/test installs.
      - uses: actions/cache@v5
        with:
          path: ~/.cache/writegate-tools
          key: tools-${{ hashFiles('scripts/test', 'scripts/tools.sh', 'scripts/wine.sh') }}
      # The tests with real agents run them in a network namespace that has only loopback.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        shell: bash -el {0}

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95.0 --component clippy && rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: scripts/test server

  # It uses no cache, so that a release holds nothing that an earlier run left behind.
  package:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [linux, other-systems]
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, platform: linux-x64, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, platform: linux-arm64, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, platform: darwin-arm64, target: aarch64-apple-darwin }
          - { os: macos-15, platform: darwin-x64, target: x86_64-apple-darwin }
          - { os: windows-2025, platform: win32-x64, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup toolchain install 1.95.0 --target "$TARGET" && rustup default 1.95.0
      - run: |
          mkdir release
          WRITEGATE_BIN=$(scripts/build-binary "$PLATFORM")
          export WRITEGATE_BIN
          cp "$(scripts/package-vsix "$PLATFORM")" release/
          scripts/package-npm "$PLATFORM"
          cp target/npm/writegate-"$PLATFORM"-*.tgz release/
          # The launcher and the companion are the same for all.
          if [[ $PLATFORM == linux-x64 ]]; then
            cp target/npm/writegate-[0-9]*.tgz editor-client/vscode/writegate-companion.vsix release/
          fi
          tar -czf "release/writegate-$PLATFORM.tar.gz" -C editor-client/vscode/bin .
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: release/

  release:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft ./*
        env:
          GH_TOKEN: ${{ github.token }}

  # Off until the repository has the variable PUBLISH_TO_NPM, and npm trusts this workflow for each package.
  publish:
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: release
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      # Trusted publishing needs npm 11.5.1, which comes with Node 24.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      # The launcher goes last, so that it never names a package that is not there yet.
      - run: for package in ./writegate-[a-z]*.tgz ./writegate-[0-9]*.tgz; do npm publish "$package"; done
