format: 1
extends: early-policy-deletion
name: early-policy-deletion-external-key
title: the same, with a key that is deleted by hand later

actors:
  terraform:
    operations:
      destroy key: null

rules:
  a registered key cannot be deleted: null

invariants:
  the key is gone: null
  no registration remains:
    finally: size(list('registration')) == 0

strategies:
  parallel: {expect: fails}
  depends-on-cluster: {expect: flaky}
  keep-policy: {expect: survives}
