format: 1
name: early-policy-deletion
title: deleting a policy that a later clean-up needs
report:
  source: terraform-ibm-modules/terraform-ibm-landing-zone#738
  summary: >-
    A cluster's disks use a KMS key through a service authorization policy. Minutes after the
    cluster's delete request, the service removes its registration on the key, and needs the policy
    for that. If the policy has gone the registration stays, and the key can never be deleted.
assumes:
  - The cluster goes within the range cluster_takes.
  - The service deregisters within the range lag, counted from the delete request, and tries once.

params:
  cluster_takes: 2m..20m
  lag: 5m..10m
  sleep: 30s

cloud: [Cluster, Key, Policy, Registration]

setup:
  - {apiVersion: cloud.applyrace.dev/v1, kind: Key, metadata: {name: root}}
  - {apiVersion: cloud.applyrace.dev/v1, kind: Policy, metadata: {name: kms-reader}}
  - {apiVersion: cloud.applyrace.dev/v1, kind: Registration, metadata: {name: disks}}
  - apiVersion: cloud.applyrace.dev/v1
    kind: Cluster
    metadata: {name: main, finalizers: [cloud.applyrace.dev/deleting]}

actors:
  terraform:
    operations:
      destroy cluster:
        destroy: {type: cloud, object: cluster main, timeout: 45m}
      destroy key:
        destroy: {type: cloud, object: key root}
        after: [destroy cluster]
      destroy policy:
        destroy: {type: cloud, object: policy kms-reader}

standIns:
  ibm:
    operations:
      the cluster's removal:
        when: terminating('cluster main')
        steps:
          - sleep: ${cluster_takes}
          - patch: cluster main
            body:
              metadata: {finalizers: null}
      the deregistration:
        when: terminating('cluster main')
        steps:
          - sleep: ${lag}
          - delete: registration disks
            tolerate: [403]

rules:
  the service needs the policy:
    match: {actor: ibm, object: registration}
    when: "!present('policy kms-reader')"
    refuse: 403
    message: the service has no authorization policy for this key
  a registered key cannot be deleted:
    match: {verb: DELETE, object: key root}
    when: size(list('registration')) > 0
    refuse: 409
    message: "PREV_KEY_DEL_ERR: the key is protecting a cloud resource that has a retention policy"

invariants:
  the cluster is gone:
    finally: "!present('cluster main')"
  the key is gone:
    finally: "!present('key root')"

x-sleep: &sleep
  terraform:
    operations:
      time_sleep:
        steps: [{sleep: "${sleep}"}]
        after: [destroy cluster]
      destroy key: {after: [time_sleep]}
      destroy policy: {after: [time_sleep]}

strategies:
  parallel:
    expect: fails
  create-before-destroy:
    summary: create_before_destroy on the policy, which does not change the order of destroys
    expect: fails
    actors:
      terraform:
        operations:
          destroy policy: {createBeforeDestroy: true}
  depends-on-cluster:
    summary: the cluster depends on the policy (the fix that shipped)
    expect: flaky
    actors:
      terraform:
        operations:
          destroy policy: {after: [destroy cluster]}
  sleep-30s:
    summary: that, and a delay before the key and the policy
    expect: flaky
    actors: *sleep
  policy-after-key:
    summary: the key depends on the policy
    expect: flaky
    actors:
      terraform:
        operations:
          destroy policy: {after: [destroy key]}
  keep-policy:
    summary: the policy is someone else's, or is dropped from the state with a removed block
    expect: flaky
    actors:
      terraform:
        operations:
          destroy policy: null
  prevent-destroy:
    summary: prevent_destroy on the policy
    expect: fails
    actors:
      terraform:
        operations:
          destroy policy: {preventDestroy: true}
  recreate-policy:
    summary: the cluster's destroy first creates the policy if it is missing
    expect: flaky
    actors:
      terraform:
        operations:
          ensure policy:
            steps:
              - get: policy kms-reader
              - apply: policy kms-reader
                if: it == null
          destroy cluster: {after: [ensure policy]}
  sleep-11m:
    summary: a delay that is longer than the assumed lag
    expect: survives
    params: {sleep: 11m}
    actors: *sleep
  wait-for-deregistration:
    summary: the key and the policy wait until the registration has gone
    expect: survives
    actors:
      terraform:
        operations:
          wait for deregistration:
            after: [destroy cluster]
            steps:
              - wait: registration disks
                until: it == null
                every: 30s
                timeout: 1h
          destroy key: {after: [wait for deregistration]}
          destroy policy: {after: [wait for deregistration]}
