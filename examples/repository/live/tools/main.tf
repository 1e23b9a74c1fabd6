resource "kubernetes_namespace_v1" "tools" {
  metadata {
    name = "tools"
  }
}
