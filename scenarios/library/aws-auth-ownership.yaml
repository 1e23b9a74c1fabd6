format: 1
extends: common/eks.yaml
name: aws-auth-ownership
title: adding a role to a map that also holds EKS's node role
report:
  source: cloudposse/terraform-aws-eks-cluster, the kubernetes_config_map_ignore_role_changes flag
  summary: >-
    EKS and Terraform share the one string mapRoles. If Terraform ignores changes to it, a new role
    never arrives. If it does not, it writes over the node role. No order is involved.
assumes:
  - EKS does not put back an entry that was removed.

params:
  developers: |
    - rolearn: arn:aws:iam::111122223333:role/developers
      username: developer
      groups: [developers]

setup:
  - manager: vpcLambda
    manifest:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: aws-auth, namespace: kube-system}
      data: {mapRoles: "${admins}${nodes}"}

actors:
  terraform:
    as: runner
    operations:
      update aws_auth:
        update:
          type: kubernetes_config_map
          object: configmap kube-system/aws-auth
          body:
            data: {mapRoles: "${admins}${developers}"}

invariants:
  the new role is mapped:
    finally: mapped('arn:aws:iam::111122223333:role/developers')
  nodes keep access:
    always: mapped('nodes')
    finally: mapped('nodes')

strategies:
  ignore-changes:
    summary: ignore_changes on the data
    expect: fails
    actors:
      terraform:
        operations:
          update aws_auth:
            update: {ignoreChanges: [data]}
  overwrite:
    summary: Terraform writes the roles that it knows
    expect: fails
  list-node-roles:
    summary: the configuration lists the node role too
    expect: survives
    actors:
      terraform:
        operations:
          update aws_auth:
            update:
              body:
                data: {mapRoles: "${admins}${nodes}${developers}"}
