format: 1
name: binding-before-role
title: creating a Role and its binding, as someone who is not an admin
report:
  source: kbst/terraform-provider-kustomization#214
  summary: >-
    The server checks that the caller holds whatever a binding grants. If the Role is not there yet
    it cannot, and refuses the binding. Admins skip the check, and never see the race.
assumes:
  - The deployer is an admin of the namespace only, with no right to bind just any role.

setup:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: deployer, namespace: default}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: deployer}]

identities:
  deployer: {user: deployer}
  app: {serviceAccount: default/app}

actors:
  terraform:
    as: deployer
    operations:
      create role:
        create:
          type: kubernetes_manifest
          object: role default/reader
          body:
            rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
      create binding:
        create:
          type: kubernetes_manifest
          object: rolebinding default/reader
          body:
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
            subjects: [{kind: ServiceAccount, name: app, namespace: default}]

invariants:
  the app can read:
    finally: can('app', 'get', 'configmap default/*')

strategies:
  parallel:
    expect: flaky
  retry:
    expect: survives
  role-first:
    summary: the binding depends on the Role
    expect: survives
    actors:
      terraform:
        operations:
          create binding: {after: [create role]}
