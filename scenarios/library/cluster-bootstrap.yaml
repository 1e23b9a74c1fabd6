format: 1
extends: common/eks.yaml
name: cluster-bootstrap
title: writing to a cluster that has only just been created
report:
  source: the wait_for_cluster resources of terraform-aws-eks and cloudposse/terraform-aws-eks-cluster
  summary: >-
    The cluster reports created before its API answers, and a provider cannot depend on a resource,
    so the first write to aws-auth cannot connect.
assumes:
  - The API answers within the range api_delay, and stays up from then on.

params:
  api_delay: 10s..3m

cloud: [ApiServer]

actors:
  terraform:
    as: runner
    operations:
      create aws_auth:
        create:
          type: kubernetes_config_map
          object: configmap kube-system/aws-auth
          body:
            data: {mapRoles: "${admins}"}

standIns:
  eks:
    operations:
      the API's start:
        steps:
          - sleep: ${api_delay}
          - apply: apiserver main

rules:
  the API is not up yet:
    match: {actor: terraform}
    when: "!present('apiserver main')"
    refuse: network

invariants:
  admins keep access: {always: null}

strategies:
  no-wait:
    summary: the write is sent at once
    expect: fails
  fixed-retries:
    summary: 10 tries, 10 seconds apart
    expect: flaky
    actors:
      terraform:
        operations:
          create aws_auth:
            retry: {attempts: 10, delay: 10s}
  wait-for-health:
    summary: a probe every 5 seconds, for up to 10 minutes, goes first
    expect: survives
    actors:
      terraform:
        operations:
          wait for the cluster:
            steps:
              - wait: namespace kube-system
                tolerate: [network]
                every: 5s
                timeout: 10m
          create aws_auth: {after: [wait for the cluster]}
