format: 1
name: finalizer-loses-rbac
title: removing an operator's rights along with the object that it must clean up
report:
  source: tigera/operator#2031
  summary: >-
    The operator's role is removed before the operator has cleared its finalizer. The object stays
    terminating, and the destroy times out.
assumes:
  - The operator keeps running, and nobody gives it its rights back.

cloud: [Installation]

setup:
  - apiVersion: cloud.applyrace.dev/v1
    kind: Installation
    metadata: {name: default, finalizers: [tigera.io/operator-cleanup]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: operator}
    rules: [{apiGroups: [cloud.applyrace.dev], resources: [installations], verbs: [patch]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: operator}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator}
    subjects: [{kind: ServiceAccount, name: operator, namespace: kube-system}]

identities:
  operator: {serviceAccount: kube-system/operator}

actors:
  terraform:
    operations:
      destroy installation:
        destroy: {type: kubernetes_manifest, object: installation default, timeout: 2m}
      destroy role:
        destroy: {type: kubernetes_manifest, object: clusterrole operator}

standIns:
  operator:
    as: operator
    operations:
      clear the finalizer:
        when: terminating('installation default')
        steps:
          - patch: installation default
            body:
              metadata: {finalizers: null}
            tolerate: [403]

invariants:
  the installation is gone:
    finally: "!present('installation default')"

strategies:
  parallel:
    expect: flaky
  rbac-last:
    summary: the installation depends on the role
    expect: survives
    actors:
      terraform:
        operations:
          destroy role: {after: [destroy installation]}
