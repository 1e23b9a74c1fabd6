resource "kubernetes_config_map_v1" "shop" {
  metadata {
    name = "shop"
  }
}
