name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          # On Linux, the whole of CI: lints, and the real vendor CLIs too.
          - { os: ubuntu-24.04, run: .ci/run }
          - { os: macos-15, run: cargo test --locked }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - if: runner.os == 'Linux'
        name: Allow the user namespaces that sandboxes and tests make
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.run }}

  build:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - run: cargo install --locked --path . --root dist
      - run: dist/bin/evals demo
      - run: |
          dist/bin/evals man > dist/bin/evals.1
          cp LICENSE README.md dist/bin
          tar -czf "evals-${{ matrix.target }}.tar.gz" -C dist/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: evals-*.tar.gz

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum evals-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md." evals-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
