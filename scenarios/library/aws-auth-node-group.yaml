format: 1
extends: common/eks.yaml
name: aws-auth-node-group
title: writing aws-auth while EKS writes it for a node group
report:
  source: hashicorp/terraform-provider-kubernetes#1720, terraform-aws-modules/terraform-aws-eks#852
  summary: >-
    On a new cluster, EKS creates aws-auth for a managed node group, or adds the node role to it,
    while Terraform writes it too. The apply fails with "already exists" or with "does not exist".
assumes:
  - EKS reads aws-auth, creates or updates it, and starts again after a 409.
  - A node group is active only once its role is mapped.

cloud: [NodeGroup]

actors:
  terraform:
    as: runner
    operations:
      create node group:
        as: admin
        create:
          type: cloud
          object: nodegroup workers
          until: has(it.status)
      write aws_auth:
        create:
          type: kubernetes_config_map
          object: configmap kube-system/aws-auth
          body:
            data: {mapRoles: "${admins}"}

standIns:
  eks:
    operations:
      map the node role:
        when: present('nodegroup workers')
        retry: {codes: [409], attempts: 10}
        steps:
          - get: configmap kube-system/aws-auth
          - create: configmap kube-system/aws-auth
            if: it == null
            fieldManager: vpcLambda
            body:
              data: {mapRoles: "${nodes}"}
          - update: configmap kube-system/aws-auth
            if: it != null && !it.data.mapRoles.contains(':role/nodes')
            fieldManager: vpcLambda
            body:
              data:
                mapRoles: {$cel: "it.data.mapRoles + '''${nodes}'''"}
          - patch: nodegroup workers
            body:
              status:
                conditions: [{type: Active, status: "True"}]

invariants:
  admins keep access: null
  admins are mapped:
    finally: can('admins', 'get', 'pods')
  nodes are mapped:
    finally: mapped('nodes')

twin:
  after:
    roles.yaml: ${admins}
    aws-auth.tf: |
      resource "kubernetes_config_map" "aws_auth" {
        metadata {
          name      = "aws-auth"
          namespace = "kube-system"
        }
        data = { mapRoles = file("$${path.root}/roles.yaml") }
      }
    node-group.tf: |
      resource "kubernetes_manifest" "node_group" {
        manifest = {
          apiVersion = "cloud.applyrace.dev/v1"
          kind       = "NodeGroup"
          metadata   = { name = "workers" }
        }
        wait {
          condition {
            type   = "Active"
            status = "True"
          }
        }
      }

x-data-resource: &data-resource
  type: kubernetes_config_map_v1_data
  force: true
  body:
    data: {mapRoles: "${admins}${nodes}"}

strategies:
  parallel:
    summary: Terraform creates the map
    expect: flaky
  patch-only:
    summary: the data resource, with the node role listed
    expect: flaky
    actors:
      terraform:
        operations:
          write aws_auth: {create: *data-resource}
    twin:
      after:
        roles.yaml: ${admins}${nodes}
        aws-auth.tf: |
          resource "kubernetes_config_map_v1_data" "aws_auth" {
            force = true
            metadata {
              name      = "aws-auth"
              namespace = "kube-system"
            }
            data = { mapRoles = file("$${path.root}/roles.yaml") }
          }
  config-map-first:
    summary: the node group waits for the map
    expect: survives
    actors:
      terraform:
        operations:
          create node group: {after: [write aws_auth]}
    twin:
      after:
        node-group.tf: |
          resource "kubernetes_manifest" "node_group" {
            manifest = {
              apiVersion = "cloud.applyrace.dev/v1"
              kind       = "NodeGroup"
              metadata   = { name = "workers" }
            }
            wait {
              condition {
                type   = "Active"
                status = "True"
              }
            }
            depends_on = [kubernetes_config_map.aws_auth]
          }
  patch-after-node-group:
    summary: the data resource, with the node role listed, waits for the node group
    expect: survives
    actors:
      terraform:
        operations:
          write aws_auth: {create: *data-resource, after: [create node group]}
    twin:
      after:
        roles.yaml: ${admins}${nodes}
        aws-auth.tf: |
          resource "kubernetes_config_map_v1_data" "aws_auth" {
            force = true
            metadata {
              name      = "aws-auth"
              namespace = "kube-system"
            }
            data = { mapRoles = file("$${path.root}/roles.yaml") }
            depends_on = [kubernetes_manifest.node_group]
          }
  access-entries:
    summary: the admins get an access entry, and aws-auth is left to EKS
    expect: survives
    actors:
      terraform:
        operations:
          write aws_auth: null
          create the admins' access entry:
            as: admin
            create:
              type: cloud
              object: accessentry platform-admins
              body:
                spec:
                  principalArn: arn:aws:iam::111122223333:role/platform-admins
                  groups: [system:masters]
    twin:
      after:
        aws-auth.tf: |
          resource "kubernetes_manifest" "admins" {
            manifest = {
              apiVersion = "cloud.applyrace.dev/v1"
              kind       = "AccessEntry"
              metadata   = { name = "platform-admins" }
              spec       = { principalArn = "arn:aws:iam::111122223333:role/platform-admins", groups = ["system:masters"] }
            }
          }
