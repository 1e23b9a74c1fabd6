#!/usr/bin/env bash
# Posts the review on the pull request, in place of the one that an earlier run has posted.
set -euo pipefail
out=$RUNNER_TEMP/applyrace-report
issues=repos/$GITHUB_REPOSITORY/issues
marker='<!-- applyrace review -->'

# An earlier verdict must not stand for files that were not judged.
body=$out/report.md
if [ ! -f "$body" ]; then
  body=$RUNNER_TEMP/applyrace-failed.md
  printf "%s\n**applyrace could not run.** The job's log says why.\n" "$marker" >"$body"
fi

# Anyone can write the marker, and only a bot's comment is ours.
ours="select(.user.type == \"Bot\" and (.body | startswith(\"$marker\"))) | .id"
earlier=$(gh api --paginate "$issues/$NUMBER/comments" --jq ".[] | $ours" | tail -n 1)
if [ -n "$earlier" ]; then
  request=(--method PATCH "$issues/comments/$earlier")
elif jq -e '.results == [] and .skipped == []' "$out/report.json" >/dev/null 2>&1; then
  exit
else
  request=(--method POST "$issues/$NUMBER/comments")
fi
gh api "${request[@]}" --field "body=@$body" --silent ||
  echo "::warning::The comment could not be posted, as from a fork. The review is in the job's summary."
