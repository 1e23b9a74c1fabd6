# See docs/reviewing-pull-requests.md.
name: applyrace review
description: Races the Terraform roots that a pull request changes, and posts the verdicts with their fixes

inputs:
  against:
    description: The commit or branch to compare with. By default, the first parent of the pull request's merge commit
    default: ""
  arguments:
    description: More flags for `applyrace review`, parted by spaces
    default: ""
  comment:
    description: Whether to post the comment, which needs `pull-requests` to be writable
    default: "true"
  inconclusive:
    description: What a root that could not be judged does to the job, `error` or `warning`
    default: error
  token:
    description: For the comment, and for downloading the release
    default: ${{ github.token }}

outputs:
  report:
    description: The folder with report.json, report.md, report.sarif, the patches and the schedules
    value: ${{ runner.temp }}/applyrace-report

runs:
  using: composite
  steps:
    - shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'
    # An entry cannot be replaced, so each run saves one of its own, and starts from the latest that it may read.
    - uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/applyrace-states
        key: applyrace-states-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: applyrace-states-${{ github.job }}-
    - id: review
      shell: bash
      env:
        AGAINST: ${{ inputs.against }}
        ARGUMENTS: ${{ inputs.arguments }}
        INCONCLUSIVE: ${{ inputs.inconclusive }}
        APPLYRACE_STATE_CACHE: ${{ runner.temp }}/applyrace-states
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
      run: '"$GITHUB_ACTION_PATH/action/review.sh"'
    - uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/applyrace-states
        key: applyrace-states-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
    - if: ${{ inputs.comment == 'true' && github.event.pull_request }}
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
      run: '"$GITHUB_ACTION_PATH/action/comment.sh"'
    - shell: bash
      env:
        STATUS: ${{ steps.review.outputs.status }}
      run: exit "$STATUS"
