variable "name" {}
variable "namespace" {}
variable "image" {}
variable "role" {}

resource "kubernetes_service_account_v1" "this" {
  metadata {
    name        = var.name
    namespace   = var.namespace
    annotations = { "eks.amazonaws.com/role-arn" = var.role }
  }
}

resource "kubernetes_secret_v1" "this" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  data        = { DB_PASSWORD = "hunter2-${var.image}" }
  binary_data = { blob = base64encode("hunter2") }
}

resource "kubernetes_deployment_v1" "this" {
  wait_for_rollout = false
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  spec {
    replicas = 2
    selector {
      match_labels = { app = var.name }
    }
    template {
      metadata {
        labels = { app = var.name }
      }
      spec {
        service_account_name = kubernetes_service_account_v1.this.metadata[0].name
        security_context {
          run_as_non_root = true
        }
        toleration {
          operator = "Exists"
        }
        container {
          name  = "main"
          image = var.image
          args  = ["--role", var.role]
          port {
            container_port = 8080
          }
          env {
            name  = "TOKEN"
            value = sensitive("hunter2-token")
          }
          env_from {
            secret_ref {
              name = kubernetes_secret_v1.this.metadata[0].name
            }
          }
          resources {
            limits = { memory = "128Mi" }
          }
          readiness_probe {
            http_get {
              path = "/"
              port = 8080
            }
          }
          volume_mount {
            name       = "scratch"
            mount_path = "/scratch"
          }
        }
        volume {
          name = "scratch"
          empty_dir {}
        }
      }
    }
  }
}

resource "kubernetes_service_v1" "this" {
  metadata {
    name      = var.name
    namespace = var.namespace
    labels    = { image = var.image }
  }
  spec {
    selector = kubernetes_deployment_v1.this.spec[0].selector[0].match_labels
    port {
      port = 80
    }
  }
}

resource "kubernetes_ingress_v1" "this" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  spec {
    rule {
      host = "${var.image}.example.com"
      http {
        path {
          backend {
            service {
              name = kubernetes_service_v1.this.metadata[0].name
              port {
                number = 80
              }
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "this" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  spec {
    max_replicas = 3
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = kubernetes_deployment_v1.this.metadata[0].name
    }
    metric {
      type = "Resource"
      resource {
        name = "cpu"
        target {
          type                = "Utilization"
          average_utilization = 70
        }
      }
    }
  }
}

resource "kubernetes_network_policy_v1" "this" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  spec {
    pod_selector {}
    ingress {}
    policy_types = ["Ingress"]
  }
}
