# See CONTRIBUTING.md.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # A binary gets the pins of its own platform, which packages.txt may not have yet.
  pins:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag and the repository
        run: |
          package=$(cargo metadata --no-deps --format-version 1 | jq '.packages[] | select(.name == "applyrace")')
          test "v$(jq -r .version <<<"$package")" = "$GITHUB_REF_NAME"
          if [ "$(jq -r .repository <<<"$package")" != "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" ]; then
            echo "::warning::cargo binstall will not find this release until Cargo.toml names this repository."
          fi
      - uses: mamba-org/setup-micromamba@v3
      - run: programs/update-packages.py
      - uses: actions/upload-artifact@v6
        with:
          name: pins
          path: programs/src/cache/packages.txt

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: .ci/install package && .ci/install git

  build:
    needs: pins
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      matrix:
        include:
          - {target: x86_64-unknown-linux-musl, runner: ubuntu-24.04}
          - {target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm}
          - {target: x86_64-apple-darwin, runner: macos-15-intel}
          - {target: aarch64-apple-darwin, runner: macos-15}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: pins
          path: programs/src/cache
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET"
      - run: cargo +1.95 build --release --locked --target "$TARGET"
      - run: .ci/archive "target/$TARGET/release/applyrace" "$TARGET" dist
      - if: matrix.target == 'x86_64-unknown-linux-musl'
        run: '"target/$TARGET/release/applyrace" run aws-auth-migration'
      - uses: actions/upload-artifact@v6
        with:
          name: archive-${{ matrix.target }}
          path: dist

  publish:
    needs: [build, install]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: archive-*
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
