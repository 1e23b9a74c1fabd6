format: 1
extends: common/eks.yaml
name: aws-auth-swap
title: swapping two resources for one aws-auth
report:
  source: cloudposse/terraform-aws-eks-cluster, around pull request 119
  summary: >-
    Flipping kubernetes_config_map_ignore_role_changes destroys one kubernetes_config_map and
    creates another for the same object. If the POST goes first, the apply fails with
    'configmaps "aws-auth" already exists', and the map is then deleted.
assumes:
  - The admins are let in by aws-auth alone.
  - A change to aws-auth takes effect at once.

setup:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: aws-auth, namespace: kube-system}
    data: {mapRoles: "${admins}"}

actors:
  terraform:
    as: runner
    operations:
      destroy aws_auth_ignore_changes:
        destroy: &aws-auth
          type: kubernetes_config_map
          object: configmap kube-system/aws-auth
          body:
            data: {mapRoles: "${admins}"}
      create aws_auth:
        create: *aws-auth

twin:
  setup: []
  before:
    roles.yaml: ${admins}
    old.tf: |
      resource "kubernetes_config_map" "aws_auth_ignore_changes" {
        metadata {
          name      = "aws-auth"
          namespace = "kube-system"
        }
        data = { mapRoles = file("$${path.root}/roles.yaml") }
      }
  after:
    roles.yaml: ${admins}
    new.tf: |
      resource "kubernetes_config_map" "aws_auth" {
        metadata {
          name      = "aws-auth"
          namespace = "kube-system"
        }
        data = { mapRoles = file("$${path.root}/roles.yaml") }
      }

strategies:
  parallel:
    expect: flaky
  serial:
    expect: flaky
  depends-on:
    summary: the old resource stays at count = 0, and the new one depends on it
    expect: degraded
    actors:
      terraform:
        operations:
          create aws_auth: {after: [destroy aws_auth_ignore_changes]}
    twin:
      after:
        old.tf: |
          resource "kubernetes_config_map" "aws_auth_ignore_changes" {
            count = 0
            metadata {
              name      = "aws-auth"
              namespace = "kube-system"
            }
            data = { mapRoles = file("$${path.root}/roles.yaml") }
          }
        new.tf: |
          resource "kubernetes_config_map" "aws_auth" {
            metadata {
              name      = "aws-auth"
              namespace = "kube-system"
            }
            data = { mapRoles = file("$${path.root}/roles.yaml") }
            depends_on = [kubernetes_config_map.aws_auth_ignore_changes]
          }
  apply-twice:
    expect: degraded
  create-first:
    expect: flaky
  moved:
    summary: a moved block, so that nothing is destroyed or created
    expect: survives
    actors:
      terraform:
        operations:
          destroy aws_auth_ignore_changes: null
          create aws_auth: null
          move to aws_auth:
            update: *aws-auth
    twin:
      after:
        moved.tf: |
          moved {
            from = kubernetes_config_map.aws_auth_ignore_changes
            to   = kubernetes_config_map.aws_auth
          }
