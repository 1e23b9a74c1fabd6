locals {
  version = "v2"
  apps    = ["cart", "search"]
}

removed {
  from = kubernetes_config_map.renamed
  lifecycle {
    destroy = false
  }
}

import {
  for_each = toset(["renamed", "adopted"])
  to       = kubernetes_config_map_v1.imported[each.key]
  id       = "mine-system/${each.key}"
}

resource "kubernetes_config_map_v1" "imported" {
  for_each = toset(["renamed", "adopted"])
  metadata {
    name      = each.key
    namespace = "mine-system"
  }
  data = { a = "b" }
}

moved {
  from = kubernetes_config_map_v1_data.old_address
  to   = kubernetes_config_map_v1_data.new_address
}

resource "kubernetes_config_map_v1_data" "new_address" {
  metadata {
    name      = "patched"
    namespace = "mine-system"
  }
  data = { a = "b" }
}

resource "kubernetes_namespace" "new" {
  metadata {
    name = "mine-new"
  }
}

resource "kubernetes_config_map" "new" {
  metadata {
    name      = "new"
    namespace = kubernetes_namespace.new.id
  }
}

resource "kubernetes_config_map_v1" "text" {
  metadata {
    name      = "text"
    namespace = kubernetes_namespace_v1.shop.id
  }
  data = { script = join("", ["$", "{a} $", "$", "{b} %", "{ if c } %", "%", "{d} $", "$", "$", "{e} $ % \\n \"\r\n$"]) }
}

resource "kubernetes_manifest" "widget" {
  manifest = {
    apiVersion = "mine-example.com/v1"
    kind       = "Widget"
    metadata   = { name = "widget", namespace = "mine-system", labels = { role = terraform_data.role.id } }
    size       = "large"
  }
  depends_on = [kubernetes_manifest.definition]
}
