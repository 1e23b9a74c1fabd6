- { apiVersion: v1, kind: Namespace, metadata: { name: mine-system } }
- { apiVersion: v1, kind: ConfigMap, metadata: { name: patched, namespace: mine-system } }
- { apiVersion: v1, kind: ConfigMap, metadata: { name: adopted, namespace: mine-system }, data: { a: b } }
- { apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: { name: mine-gp2 }, provisioner: ebs }
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: { name: cni, namespace: mine-system }
  spec:
    selector: { matchLabels: { app: cni } }
    template: { metadata: { labels: { app: cni } }, spec: { containers: [{ name: cni, image: cni }] } }
- { apiVersion: v1, kind: ServiceAccount, metadata: { name: default, namespace: mine-system } }
