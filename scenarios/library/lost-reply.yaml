format: 1
name: lost-reply
title: a create that lands, and whose reply is lost
report:
  source: ovn-kubernetes/ovn-kubernetes#1420
  summary: The client takes the create for failed and sends it again. Every retry gets "already exists".
assumes:
  - At most one reply is lost.

actors:
  client:
    operations:
      create settings:
        retry: {attempts: 5, delay: 1s}
        steps:
          - create: configmap default/settings

faults:
  lost reply:
    match: {object: configmap default/settings}
    loseReply: true

invariants:
  the settings exist:
    finally: present('configmap default/settings')

strategies:
  retry-create:
    summary: the same POST, up to five times
    expect: flaky
  server-side-apply:
    summary: a write that can be repeated
    expect: survives
    actors:
      client:
        operations:
          create settings:
            steps:
              - apply: configmap default/settings
