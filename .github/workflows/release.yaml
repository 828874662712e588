# A tag builds a draft release: the wheel, a krew archive for each platform, and the manifest that lists them.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ${{ matrix.runner }}
    # An archive needs a glibc as new as its builder's, so Linux builds in Debian 12 and not on the runner itself.
    container: ${{ matrix.container }}
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, container: "python:3.11-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "python:3.11-bookworm" }
          - { runner: macos-15-intel }
          - { runner: macos-15 }
    steps:
      - uses: actions/checkout@v5
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test dist
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          # Each builds the same wheel; only the first passes it on.
          path: ${{ strategy.job-index == 0 && 'dist/kubectl*' || 'dist/kubectl-probedoctor_v*' }}
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - run: make manifest
      - name: The tag is the package's version
        run: test "$(.venv/bin/kubectl-probedoctor version)" = "kubectl-probedoctor ${GITHUB_REF_NAME#v}"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cp krew-manifest.yaml dist/probedoctor.yaml
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
