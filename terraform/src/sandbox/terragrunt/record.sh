#!/bin/sh
# Stands in the tool's place for Terragrunt, and writes down how it is asked to plan.
# A unit can set PATH, so `command -p` looks in the system's own folders.
case "$1" in
-version | --version | version) echo "$APPLYRACE_TOOL" ;;
plan)
  printf %s "$PWD" >"$APPLYRACE_RECORD/dir"
  printf '%s\0' "$@" >"$APPLYRACE_RECORD/arguments"
  command -p env -0 >"$APPLYRACE_RECORD/environment"
  # Terragrunt passes null inputs in this file, and deletes it when the command ends.
  nulls=.terragrunt-null-vars.auto.tfvars.json
  [ ! -f $nulls ] || command -p cp $nulls "$APPLYRACE_RECORD/nulls"
  ;;
esac
