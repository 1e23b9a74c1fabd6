# See docs/nightly.md.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked
      - uses: actions/upload-artifact@v6
        with:
          name: applyrace
          path: target/release/applyrace
          overwrite: true
          retention-days: 7

  run:
    name: ${{ matrix.name }}
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: local-1, arguments: --cluster local --shard 1/3 --time-budget 20m}
          - {name: local-2, arguments: --cluster local --shard 2/3 --time-budget 20m}
          - {name: local-3, arguments: --cluster local --shard 3/3 --time-budget 20m}
          - {name: local-1.30, arguments: --cluster local --kubernetes 1.30}
          - {name: k3s-1.30, arguments: --cluster k3s --kubernetes 1.30}
          - {name: k3s-1.32, arguments: --cluster k3s --kubernetes 1.32}
          - {name: k3s-1.34, arguments: --cluster k3s --kubernetes 1.34}
          - {name: tofu, arguments: --cluster local --engine tofu}
          - {name: terraform, arguments: --cluster local --engine terraform}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: applyrace
      - run: chmod +x applyrace
      # The run's id is new each night, and the same in every shard and in a second attempt.
      - run: ./applyrace run ${{ matrix.arguments }} --jobs 2 --seed "$GITHUB_RUN_ID" --out part
        timeout-minutes: 110
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: part-${{ matrix.name }}
          path: part
          if-no-files-found: error
          overwrite: true
          retention-days: 7

  slow-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Allow the network namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: k3s/test-image/build
      - run: cargo test --locked --workspace --no-fail-fast -- --ignored slow_ public_

  report:
    needs: [build, run]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: applyrace
      - uses: actions/download-artifact@v7
        with:
          pattern: part-*
          path: parts
      - name: Fetch the last report of this branch
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          last=$(gh api "repos/$GH_REPO/actions/artifacts?name=nightly-report&per_page=100" | jq '
            [.artifacts[] | select(.expired | not) | .workflow_run
              | select(.head_branch == env.GITHUB_REF_NAME and .head_repository_id == .repository_id)
              | .id | select(. < (env.GITHUB_RUN_ID | tonumber))] | max // empty')
          if [ -n "$last" ]; then
            gh run download "$last" --name nightly-report --dir baseline
          else
            echo "::warning::There is no earlier report, so tonight's is compared with nothing."
          fi
      - name: Merge and compare
        if: ${{ !cancelled() }}
        run: |
          chmod +x applyrace
          baseline=()
          if [ -d baseline ]; then baseline=(--baseline baseline); fi
          ./applyrace report parts/* "${baseline[@]}" --out nightly-report
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: cat nightly-report/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: nightly-report
          path: nightly-report
          overwrite: true
          retention-days: 30
