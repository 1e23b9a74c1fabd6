format: 1
name: own-access-destroyed-first
title: a destroy that includes the runner's own access entry
report:
  source: terraform-aws-modules/terraform-aws-eks#2903
  summary: >-
    Nothing orders the runner's access entry after the objects in the cluster. If the entry goes
    first, the rest can never be removed.
assumes:
  - The removal of an access entry takes effect at once, the token cache aside.

setup:
  - apiVersion: cloud.applyrace.dev/v1
    kind: AccessEntry
    metadata: {name: terraform}
    spec:
      principalArn: arn:aws:iam::111122223333:role/terraform
      groups: [system:masters]
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: add-on, namespace: kube-system}

identities:
  runner:
    principal: arn:aws:iam::111122223333:role/terraform

actors:
  terraform:
    as: runner
    operations:
      destroy access entry:
        as: admin
        destroy: {type: cloud, object: accessentry terraform}
      destroy add-on:
        destroy: {type: kubernetes_config_map, object: configmap kube-system/add-on}

invariants:
  everything is gone:
    finally: "!present('configmap kube-system/add-on') && !mapped('runner')"

strategies:
  parallel:
    expect: flaky
  retry:
    expect: flaky
  access-last:
    summary: the objects in the cluster depend on the access entry
    expect: survives
    actors:
      terraform:
        operations:
          destroy access entry: {after: [destroy add-on]}
