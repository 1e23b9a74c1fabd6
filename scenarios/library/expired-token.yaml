format: 1
name: expired-token
title: destroying with the token that is in the state
report:
  source: hashicorp/terraform#27172, hashicorp/terraform-provider-kubernetes#1113
  summary: >-
    Destroying a namespace, a service and an ingress fails with "Unauthorized", with no user in the
    audit log, while kubectl works. An EKS token lasts 15 minutes, and Terraform 0.14 did not read
    data sources again on destroy. Today `destroy -refresh=false` does the same.
assumes:
  - The token in the state is token_age old.

params:
  token_age: 1h
  ingress_finalizers: []

setup:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: shop}
  - apiVersion: v1
    kind: Service
    metadata: {name: web, namespace: shop}
    spec:
      ports: [{port: 80}]
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: web, namespace: shop, finalizers: "${ingress_finalizers}"}
    spec:
      defaultBackend:
        service: {name: web, port: {number: 80}}

identities:
  runner:
    principal: arn:aws:iam::111122223333:role/terraform
    accessEntry: true
    tokenAge: ${token_age}

actors:
  terraform:
    as: runner
    operations:
      destroy ingress:
        destroy: {type: kubernetes_ingress_v1, object: ingress shop/web}
      destroy service:
        destroy: {type: kubernetes_service, object: service shop/web}
      destroy namespace:
        destroy: {type: kubernetes_namespace, object: namespace shop}
        after: [destroy ingress, destroy service]

invariants:
  everything is gone:
    finally: "!present('namespace shop')"

twin:
  setup: []
  destroy: true
  tokenFromDataSource: true
  before:
    main.tf: |
      resource "kubernetes_namespace" "shop" {
        metadata {
          name = "shop"
        }
      }

      resource "kubernetes_service" "web" {
        metadata {
          name      = "web"
          namespace = kubernetes_namespace.shop.id
        }
        spec {
          port {
            port = 80
          }
        }
      }

      resource "kubernetes_ingress_v1" "web" {
        metadata {
          name      = "web"
          namespace = kubernetes_namespace.shop.id
        }
        spec {
          default_backend {
            service {
              name = "web"
              port {
                number = 80
              }
            }
          }
        }
      }

strategies:
  token-in-state:
    summary: the data source is not read again
    expect: fails
    identities:
      runner: {token: state}
  refresh-first:
    summary: the data source is read when the plan is made
    expect: survives
    identities:
      runner: {token: plan}
  ephemeral:
    summary: an ephemeral resource, new for each phase and never renewed
    expect: survives
    identities:
      runner: {token: ephemeral}
  exec:
    summary: an exec plugin, run again after 14 minutes
    expect: survives
    identities:
      runner: {token: exec}
