variable "name" {
  type = string
}

resource "kubernetes_namespace_v1" "this" {
  metadata {
    name = var.name
  }
}

resource "kubernetes_service_account_v1" "this" {
  metadata {
    name      = "app"
    namespace = var.name
  }
}
