format: 1
extends: aws-auth-migration
name: aws-auth-lockout
title: the same move, by a runner that aws-auth lets in
assumes:
  - The admins and the runner are let in by aws-auth alone.
  - An accepted token stays accepted for up to auth_cache, as in the API server's own cache.
  - Applies are a minute apart, and each has a new token.

params:
  auth_cache: 10s
  runner: |
    - rolearn: arn:aws:iam::111122223333:role/terraform
      username: terraform
      groups: [system:masters]

authCache: ${auth_cache}

identities:
  runner: {accessEntry: false}

strategies:
  parallel: {expect: flaky}
  apply-twice: {expect: flaky}
  destroy-first: {expect: fails}
  moved: {expect: survives}
