# Stands for a cloud resource between two Kubernetes ones. Its id is unknown while it is replaced.
resource "terraform_data" "role" {
  triggers_replace = local.version
  depends_on       = [kubernetes_namespace_v1.shop]
}

resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name   = "mine-shop"
    labels = { version = local.version }
  }
}

module "app" {
  source    = "./app"
  for_each  = toset(local.apps)
  name      = each.key
  namespace = kubernetes_namespace_v1.shop.metadata[0].name
  image     = local.version
  role      = terraform_data.role.id
}

resource "kubernetes_cluster_role_v1" "reader" {
  metadata {
    name = "mine-reader-${local.version}"
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "kubernetes_cluster_role_binding_v1" "reader" {
  metadata {
    name = "mine-reader"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = kubernetes_cluster_role_v1.reader.metadata[0].name
  }
  subject {
    kind = "Group"
    name = "readers"
  }
}

resource "kubernetes_job_v1" "migrate" {
  wait_for_completion = false
  metadata {
    generate_name = "migrate-"
    namespace     = "mine-system"
  }
  spec {
    template {
      metadata {}
      spec {
        container {
          name  = "main"
          image = local.version
        }
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "database" {
  wait_for_rollout = false
  metadata {
    name      = "database-${local.version}"
    namespace = "mine-system"
  }
  spec {
    service_name = "database"
    selector {
      match_labels = { app = "database" }
    }
    template {
      metadata {
        labels = { app = "database" }
      }
      spec {
        container {
          name  = "main"
          image = "database"
        }
      }
    }
    volume_claim_template {
      metadata {
        name = "data"
      }
      spec {
        access_modes = ["ReadWriteOnce"]
        resources {
          requests = { storage = "1Gi" }
        }
      }
    }
  }
}

resource "kubernetes_secret_v1" "registry" {
  type = "kubernetes.io/dockerconfigjson"
  metadata {
    name      = "registry"
    namespace = "mine-system"
  }
  data = { ".dockerconfigjson" = jsonencode({ auths = { hunter2 = { auth = terraform_data.role.id } } }) }
}

resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "settings", namespace = "mine-system" }
    data       = { password = base64encode("hunter2-${local.version}") }
  }
}

resource "kubernetes_manifest" "definition" {
  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "widgets.mine-example.com", labels = { version = local.version } }
    spec = {
      group = "mine-example.com"
      scope = "Namespaced"
      names = { kind = "Widget", plural = "widgets" }
      versions = [{
        name   = "v1", served = true, storage = true
        schema = { openAPIV3Schema = { type = "object", properties = { size = { type = "string" } } } }
      }]
    }
  }
}

resource "kubectl_manifest" "token" {
  yaml_body = <<-YAML
    apiVersion: v1
    kind: Secret
    metadata: { name: token, namespace: mine-system }
    stringData: { token: hunter2-${local.version} }
  YAML
}

resource "helm_release" "ingress" {
  name      = "ingress"
  namespace = "mine-system"
  chart     = "./chart"
  values    = ["password: hunter2-${local.version}"]
}

resource "kubernetes_config_map_v1" "shared" {
  metadata {
    name      = "shared"
    namespace = "mine-system"
  }
  lifecycle {
    ignore_changes = [data, metadata[0].labels]
  }
}

resource "kubernetes_config_map_v1_data" "shared" {
  metadata {
    name      = kubernetes_config_map_v1.shared.metadata[0].name
    namespace = "mine-system"
  }
  data = { role = terraform_data.role.id }
}

resource "kubernetes_annotations" "default_class" {
  api_version = "storage.k8s.io/v1"
  kind        = "StorageClass"
  metadata {
    name = "mine-gp2"
  }
  annotations = { version = local.version }
}

resource "kubernetes_env" "cni" {
  api_version = "apps/v1"
  kind        = "DaemonSet"
  container   = "cni"
  metadata {
    name      = "cni"
    namespace = "mine-system"
  }
  env {
    name  = "VERSION"
    value = local.version
  }
}

resource "kubernetes_default_service_account_v1" "shop" {
  metadata {
    namespace = "mine-system"
    labels    = { version = local.version }
  }
}
