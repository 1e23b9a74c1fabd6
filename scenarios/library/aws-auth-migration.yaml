format: 1
extends: common/eks.yaml
name: aws-auth-migration
title: moving aws-auth into a submodule
report:
  source: the upgrade of terraform-aws-modules/terraform-aws-eks from v19 to v20
  summary: >-
    The upgrade gives kubernetes_config_map_v1_data.aws_auth a new address, so Terraform destroys
    the old one and creates the new one at once. Both are server-side applies by one field manager,
    and the destroy applies empty data. On one of the reporter's three clusters it landed last:
    aws-auth was emptied, and Terraform printed "Apply complete".
assumes:
  - The admins are let in by aws-auth alone.
  - The field manager Terraform is the only owner of mapRoles.
  - A change to aws-auth takes effect at once.

params:
  runner: "" # the runner's own entry in mapRoles

setup:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: aws-auth, namespace: kube-system}
  - manager: Terraform
    manifest:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: aws-auth, namespace: kube-system}
      data: {mapRoles: "${admins}${runner}"}

actors:
  terraform:
    as: runner
    operations:
      destroy aws_auth:
        destroy: &aws-auth
          type: kubernetes_config_map_v1_data
          object: configmap kube-system/aws-auth
          force: true
          body:
            data: {mapRoles: "${admins}${runner}"}
      create module.auth.aws_auth:
        create: *aws-auth

twin:
  setup:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: aws-auth, namespace: kube-system}
  before:
    roles.yaml: "${admins}${runner}"
    main.tf: &data-resource |
      resource "kubernetes_config_map_v1_data" "aws_auth" {
        force = true
        metadata {
          name      = "aws-auth"
          namespace = "kube-system"
        }
        data = { mapRoles = file("$${path.root}/roles.yaml") }
      }
  after:
    roles.yaml: "${admins}${runner}"
    auth/main.tf: *data-resource
    main.tf: |
      module "auth" {
        source = "./auth"
      }

strategies:
  parallel:
    expect: flaky
  serial:
    expect: flaky
  create-before-destroy:
    summary: create_before_destroy, which does not order two addresses
    expect: flaky
    actors:
      terraform:
        operations:
          destroy aws_auth: {createBeforeDestroy: true}
    twin:
      before:
        override.tf: &create-before-destroy |
          resource "kubernetes_config_map_v1_data" "aws_auth" {
            lifecycle {
              create_before_destroy = true
            }
          }
      after:
        auth/override.tf: *create-before-destroy
  destroy-first:
    expect: degraded
  apply-twice:
    expect: degraded
  own-field-manager:
    summary: the new resource has a field manager of its own
    expect: degraded
    actors:
      terraform:
        operations:
          create module.auth.aws_auth:
            create: {fieldManager: auth-module}
    twin:
      after:
        auth/override.tf: |
          resource "kubernetes_config_map_v1_data" "aws_auth" {
            field_manager = "auth-module"
          }
  moved:
    summary: a moved block, so that nothing is destroyed or created
    expect: survives
    actors:
      terraform:
        operations:
          destroy aws_auth: null
          create module.auth.aws_auth: null
          move to module.auth.aws_auth:
            update: *aws-auth
    twin:
      after:
        moved.tf: |
          moved {
            from = kubernetes_config_map_v1_data.aws_auth
            to   = module.auth.kubernetes_config_map_v1_data.aws_auth
          }
  removed:
    summary: a removed block with destroy = false (or state rm) for the old address
    expect: survives
    actors:
      terraform:
        operations:
          destroy aws_auth: null
    twin:
      after:
        removed.tf: |
          removed {
            from = kubernetes_config_map_v1_data.aws_auth
            lifecycle {
              destroy = false
            }
          }
  access-entries:
    summary: the admins get an access entry first
    expect: survives
    actors:
      terraform:
        operations:
          create the admins' access entry:
            as: admin
            create:
              type: cloud
              object: accessentry platform-admins
              body:
                spec:
                  principalArn: arn:aws:iam::111122223333:role/platform-admins
                  groups: [system:masters]
          destroy aws_auth: {after: [create the admins' access entry]}
          create module.auth.aws_auth: {after: [create the admins' access entry]}
    # One apply cannot order a destroy after an unrelated create, so the entry is made by an earlier one.
    twin:
      before:
        entry.tf: &access-entry |
          resource "kubernetes_manifest" "admins" {
            manifest = {
              apiVersion = "cloud.applyrace.dev/v1"
              kind       = "AccessEntry"
              metadata   = { name = "platform-admins" }
              spec       = { principalArn = "arn:aws:iam::111122223333:role/platform-admins", groups = ["system:masters"] }
            }
          }
      after:
        entry.tf: *access-entry
