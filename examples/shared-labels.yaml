format: 1
name: shared-labels
title: two modules label one namespace
report:
  source: our own tracker
  summary: After some applies the mesh label is missing, and Terraform reports success.

setup:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: shop}

actors:
  terraform:
    operations:
      label the team:
        steps:
          - apply: namespace shop
            fieldManager: Terraform
            body:
              metadata: {labels: {team: payments}}
      label for the mesh:
        steps:
          - apply: namespace shop
            fieldManager: Terraform
            body:
              metadata: {labels: {team: payments, mesh: enabled}}

invariants:
  the namespace is in the mesh:
    finally: "'mesh' in object('namespace shop').metadata.labels"

strategies:
  parallel:
    expect: flaky
  serial:
    expect: flaky
  own-field-manager:
    summary: the mesh module has a field manager of its own
    expect: survives
    actors:
      terraform:
        operations:
          label for the mesh:
            steps:
              - apply: namespace shop
                fieldManager: mesh
                body:
                  metadata: {labels: {mesh: enabled}}
