name: ClusterFuzzLite

on:
  pull_request:
    paths: [engine/**, canaries/**, fuzz/**, .clusterfuzzlite/**]

permissions:
  contents: read
  actions: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      # The actions choose their image from project.yaml.
      - uses: actions/checkout@v4
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: address
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          mode: code-change
          sanitizer: address
          fuzz-seconds: 600
          github-token: ${{ secrets.GITHUB_TOKEN }}
