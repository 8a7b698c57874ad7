name: Nightly campaign

on:
  schedule:
    - cron: '17 1 * * *'
  workflow_dispatch:
    inputs:
      time:
        description: How long to fuzz, up to 5h
        default: 5h

permissions:
  contents: read
  actions: read
  security-events: write

# Each run resumes the campaign of the one before.
concurrency: nightly

jobs:
  campaign:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    container:
      image: debian:12
      options: --init --cap-add SYS_PTRACE --security-opt seccomp=unconfined
    steps:
      - name: Install what the actions need
        run: |
          apt-get update && apt-get install --yes --no-install-recommends git ca-certificates zstd
          git config --system safe.directory '*'
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: coalmine-out
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: campaign-
      - run: ci/nightly "$TIME"
        env:
          TIME: ${{ inputs.time || '5h' }}

      # A finding fails the job, and that is when these matter most.
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: coalmine-out
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: campaign
          path: |
            build/nightly
            coalmine-out/findings
      - if: always() && hashFiles('build/nightly/report.sarif') != ''
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: build/nightly/report.sarif
          category: coalmine
