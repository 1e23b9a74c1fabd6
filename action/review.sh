#!/usr/bin/env bash
# Runs the review. Its exit code is kept for the last step, so that the comment is posted first.
set -euo pipefail
out=$RUNNER_TEMP/applyrace-report

case ${INCONCLUSIVE:=error} in
error | warning) ;;
*) echo "::error::The input 'inconclusive' must be 'error' or 'warning'." && exit 2 ;;
esac

if [ -z "$AGAINST" ]; then
  if [ -z "${PULL_REQUEST_HEAD:-}" ]; then
    echo "::error::This is no pull request, so give the input 'against'."
    exit 2
  fi
  # GitHub makes its merge commit on the base branch's tip, and the event's base can lag hours behind that. The commit's
  # own text names its parents even where a shallow clone lacks them. Any other checkout is compared with the event's base.
  top=$PWD
  until [ -e "$top/.git" ] || [ "$top" = / ]; do top=$(dirname "$top"); done
  read -r first second < <(git -C "$top" cat-file commit HEAD | awk '/^$/ { exit } /^parent / { printf "%s ", $2 } END { print "" }')
  if [ "$second" = "$PULL_REQUEST_HEAD" ]; then AGAINST=$first; else AGAINST=$PULL_REQUEST_BASE; fi
fi
# Ubuntu forbids the user namespaces that the better sandbox needs. A hosted runner is thrown away afterwards.
if [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
  sudo -n sysctl -q kernel.apparmor_restrict_unprivileged_userns=0 || true
fi

# The step that saves this folder warns if it is not there.
if [ -n "${APPLYRACE_STATE_CACHE:-}" ]; then mkdir -p "$APPLYRACE_STATE_CACHE"; fi

read -r -d '' -a flags <<<"$ARGUMENTS" || true
# The report of an earlier step of the job must not stand for this one.
rm -f "$out/report.json" "$out/report.md"
status=0
# What the pull request's files say must not be taken for a command to the runner.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$pause"
applyrace review --against="$AGAINST" --out "$out" ${flags[@]+"${flags[@]}"} || status=$?
echo "::$pause::"
# A run that was cut short has the same exit code, and may have found a failure already. That stays an error.
if [ $status = 3 ] && [ "$INCONCLUSIVE" = warning ] && jq -e '.error == null' "$out/report.json" >/dev/null 2>&1; then
  echo "::warning::applyrace could not judge every root. The job's summary says what would settle that."
  status=0
fi
echo "status=$status" >>"$GITHUB_OUTPUT"
if [ -f "$out/report.md" ]; then cat "$out/report.md" >>"$GITHUB_STEP_SUMMARY"; fi
