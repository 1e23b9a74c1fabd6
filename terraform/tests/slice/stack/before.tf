locals {
  version = "v1"
  apps    = ["cart", "legacy"]
}

resource "kubernetes_namespace" "retired" {
  metadata {
    name = "mine-retired"
  }
}

resource "kubernetes_config_map" "retired" {
  metadata {
    name      = "retired"
    namespace = kubernetes_namespace.retired.id
  }
}

resource "kubernetes_config_map" "renamed" {
  metadata {
    name      = "renamed"
    namespace = "mine-system"
  }
  data = { a = "b" }
}

resource "kubernetes_config_map_v1_data" "old_address" {
  metadata {
    name      = "patched"
    namespace = "mine-system"
  }
  data = { a = "b" }
}

resource "kubernetes_labels" "shared" {
  api_version   = "v1"
  kind          = "ConfigMap"
  field_manager = "labels"
  metadata {
    name      = kubernetes_config_map_v1.shared.metadata[0].name
    namespace = "mine-system"
  }
  labels = { team = "a" }
}
