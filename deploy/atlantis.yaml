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
        - run: |
            out=$(mktemp -d)
            set -- . --against "origin/$BASE_BRANCH_NAME" --out "$out" --engine "${ATLANTIS_TERRAFORM_DISTRIBUTION:-terraform}"
            # Atlantis gives this file to its own plan.
            [ ! -f "env/$WORKSPACE.tfvars" ] || set -- "$@" --var-file "env/$WORKSPACE.tfvars"
            status=0
            TF_WORKSPACE=$WORKSPACE applyrace review "$@" --plan "$PLANFILE" || status=$?
            # The plan may be encrypted, or the folder may be no root or several. The change is still worth a review.
            if [ $status = 2 ]; then
              status=0
              TF_WORKSPACE=$WORKSPACE applyrace review "$@" || status=$?
            fi
            rm -r "$out"
            # Without its plan file, a project that can go wrong cannot be applied all the same.
            [ $status != 1 ] || rm -f "$PLANFILE"
            # One that could not be judged says so in the output, and can still be applied.
            [ $status = 3 ] || exit $status
