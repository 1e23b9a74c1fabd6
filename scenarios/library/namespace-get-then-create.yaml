format: 1
name: namespace-get-then-create
title: two tasks make sure that one namespace exists
report:
  source: eksctl-io/eksctl#1974
  summary: Two tasks both find no namespace and both create it. The second create gets a 409.
assumes:
  - The tasks run at the same time, and share no lock.

actors:
  eksctl:
    operations:
      task ${n}:
        copies: 2
        steps:
          - get: namespace backend
          - {create: namespace backend, if: it == null}

invariants:
  the namespace exists:
    finally: present('namespace backend')

strategies:
  parallel:
    expect: flaky
  serial:
    expect: survives
  retry:
    expect: survives
  tolerate-conflict:
    summary: '"already exists" counts as success'
    expect: survives
    actors:
      eksctl:
        operations:
          task ${n}:
            steps:
              - {create: namespace backend, tolerate: [409]}
