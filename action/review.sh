#!/usr/bin/env bash
# Runs the review. Its exit code is kept for the last step, so that the comment is posted first.
set -euo pipefail
out=$RUNNER_TEMP/applyrace-report

if [ -z "$AGAINST" ]; then
  echo "::error::This is no pull request, so give the input 'against'."
  exit 2
fi
# Ubuntu forbids the network namespace that a change with AWS runs in. A hosted runner is thrown away afterwards.
if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
  sudo -n sysctl -q kernel.apparmor_restrict_unprivileged_userns=0 || true
fi

read -r -d '' -a flags <<<"$ARGUMENTS" || true
status=0
# What the pull request's files say must not be taken for a command to the runner.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$pause"
applyrace review --against="$AGAINST" --out "$out" ${flags[@]+"${flags[@]}"} || status=$?
echo "::$pause::"
echo "status=$status" >>"$GITHUB_OUTPUT"
if [ -f "$out/report.md" ]; then cat "$out/report.md" >>"$GITHUB_STEP_SUMMARY"; fi
