format: 1
name: destroy-swallows-401
title: destroying ConfigMap data with an expired token
report:
  source: hashicorp/terraform-provider-kubernetes, the source of kubernetes_config_map_v1_data
  summary: >-
    The destroy takes any failure of its first GET to mean that the map has gone. With an expired
    token Terraform prints "1 destroyed", forgets the resource, and leaves the data.
assumes:
  - The token in the state is an hour old.

setup:
  - manager: Terraform
    manifest:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: aws-auth, namespace: kube-system}
      data:
        mapRoles: |
          - rolearn: arn:aws:iam::111122223333:role/contractors
            username: contractor
            groups: [system:masters]

identities:
  runner:
    principal: arn:aws:iam::111122223333:role/terraform
    accessEntry: true
    tokenAge: 1h

actors:
  terraform:
    as: runner
    operations:
      destroy aws_auth:
        destroy: {type: kubernetes_config_map_v1_data, object: configmap kube-system/aws-auth}

invariants:
  the contractors are out:
    finally: "!mapped('arn:aws:iam::111122223333:role/contractors')"

strategies:
  token-in-state:
    summary: the data source is not read again
    expect: fails
    identities:
      runner: {token: state}
  exec:
    summary: an exec plugin
    expect: survives
    identities:
      runner: {token: exec}
