name: Test and package

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  # Each crate is built once here, so incremental state would only cost time.
  CARGO_INCREMENTAL: 0

jobs:
  test:
    name: Test on ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo +stable xtask test

  package:
    name: Package every platform
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - name: Install Rust, with the standard library of each platform
        run: >
          rustup toolchain install stable --profile minimal --no-self-update
          --target x86_64-pc-windows-gnu
          --target aarch64-unknown-linux-gnu
          --target x86_64-apple-darwin
          --target aarch64-apple-darwin
      - name: Install the linker for Windows
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends gcc-mingw-w64-x86-64-posix
      - run: cargo +stable xtask package --all
      - uses: actions/upload-artifact@v6
        with:
          name: ns_gameplay
          path: dist/*.zip
          if-no-files-found: error
