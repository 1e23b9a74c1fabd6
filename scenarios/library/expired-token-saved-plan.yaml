format: 1
extends: expired-token
name: expired-token-saved-plan
title: the same destroy, from a plan that waits for approval
assumes:
  - The token in the state is token_age old.
  - The plan is approved within the range approval.

params:
  approval: 1m..60m

actors:
  terraform:
    approval: ${approval}

strategies:
  token-in-state: {expect: fails}
  refresh-first: {expect: flaky}
  ephemeral: {expect: survives}
  exec: {expect: survives}
