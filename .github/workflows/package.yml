name: Package

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    name: Build on ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu, because a library needs the glibc that it was built with.
        runner: [ubuntu-22.04, windows-2022, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo +stable xtask package --portable
      - uses: actions/upload-artifact@v4
        with:
          name: part-${{ matrix.runner }}
          path: dist/*.zip
          if-no-files-found: error

  merge:
    name: Merge into one zip
    needs: build
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: part-*
      - name: Add each platform's libraries to the Linux package
        run: |
          linux=$(echo part-ubuntu-*/*.zip)
          unzip -q "$linux"
          for part in part-*/*.zip; do
            unzip -q -o "$part" 'addons/ns_gameplay/bin/*'
          done
          zip -q -r "$(basename "$linux")" addons
      - uses: actions/upload-artifact@v4
        with:
          name: ns_gameplay
          path: ns_gameplay-*.zip
          if-no-files-found: error
