#!/usr/bin/env bash
# Puts applyrace on the job's path: the release that the action's ref names, or else a build of the action's own files.
set -euo pipefail
if command -v applyrace; then exit; fi

cd "$RUNNER_TEMP"
name=applyrace-$(uname -m)-unknown-linux-musl
if [ "$(uname -s)" = Linux ] && [ -n "$ACTION_REF" ] &&
  gh release download "$ACTION_REF" --repo "$ACTION_REPOSITORY" --pattern "$name.tar.gz*" --clobber; then
  shasum -a 256 --check "$name.tar.gz.sha256"
  tar -xzf "$name.tar.gz"
  echo "$PWD/$name" >>"$GITHUB_PATH"
else
  echo "::notice::There is no release for '$ACTION_REF' on this platform, so applyrace is built. That takes minutes."
  cargo install --path "$GITHUB_ACTION_PATH" --locked --root applyrace
  echo "$PWD/applyrace/bin" >>"$GITHUB_PATH"
fi
