# For the server's repos.yaml. See docs/reviewing-pull-requests.md.
repos:
  - id: /.*/
    workflow: applyrace
workflows:
  applyrace:
    plan:
      steps:
        - init
        - plan
        # Without its plan file, a project that can go wrong cannot be applied all the same.
        - run: |
            out=$(mktemp -d)
            applyrace review . --against "origin/$BASE_BRANCH_NAME" --out "$out"
            status=$?
            rm -r "$out"
            [ $status = 0 ] || rm -f "$PLANFILE"
            exit $status
