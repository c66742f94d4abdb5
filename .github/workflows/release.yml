name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest system, so that the package runs on the newer ones too.
          - { system: debian, runner: ubuntu-22.04, files: "*.deb" }
          - { system: macos, runner: macos-latest, files: "*.dmg", features: window }
          - { system: windows, runner: windows-latest, files: "*.exe", features: windows-launcher }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - if: matrix.system == 'debian'
        run: |
          .ci/run
          packaging/build-deb
          sudo apt-get update
          sudo apt-get install -y ./target/packages/*.deb
      - if: matrix.system != 'debian'
        run: |
          cargo install cargo-packager --locked --version 0.11.8
          cargo build --release --locked --features ${{ matrix.features }}
          cargo packager --config packaging/${{ matrix.system }}.toml
      - run: target/release/willfit devices
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: target/packages/${{ matrix.files }}
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
