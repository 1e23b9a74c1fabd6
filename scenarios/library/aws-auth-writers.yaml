format: 1
extends: common/eks.yaml
name: aws-auth-writers
title: several pipelines each add a role to aws-auth
report:
  source: terraform-aws-modules/terraform-aws-eks, in the years when it shelled out to kubectl
  summary: >-
    mapRoles is one string, so each writer replaces all of it. Writers that overlap, or that do not
    know of each other, lose each other's roles, and none of them sees an error.
assumes:
  - Every pipeline has an access entry.
  - A pipeline that is run again does all of its work again.

params:
  writers: 2

setup:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: aws-auth, namespace: kube-system}
    data: {mapRoles: "${admins}"}

x-add-role: &add-role
  data:
    mapRoles:
      $cel: >-
        it.data.mapRoles + '- {rolearn: "arn:aws:iam::111122223333:role/team-${n}", username: team-${n}}\n'

actors:
  writer-${n}:
    copies: ${writers}
    as: runner
    operations:
      add role ${n}:
        rerun: true
        steps:
          - get: configmap kube-system/aws-auth
          - overwrite: configmap kube-system/aws-auth
            body: *add-role

invariants:
  admins keep access: {always: null}
  role ${n} is mapped:
    copies: ${writers}
    finally: mapped('arn:aws:iam::111122223333:role/team-${n}')

strategies:
  kubectl-apply:
    summary: each writes its own whole mapRoles
    expect: fails
    actors:
      writer-${n}:
        operations:
          add role ${n}:
            steps:
              - get: configmap kube-system/aws-auth
              - patch: configmap kube-system/aws-auth
                body:
                  data:
                    mapRoles: |
                      ${admins}- {rolearn: "arn:aws:iam::111122223333:role/team-${n}", username: team-${n}}
  read-modify-write:
    summary: a GET and a PUT with no version check
    expect: flaky
  compare-and-swap:
    summary: a GET and a PUT with a version check, again after a 409
    expect: survives
    actors:
      writer-${n}:
        operations:
          add role ${n}:
            retry: {codes: [409], attempts: "${writers}"}
            steps:
              - get: configmap kube-system/aws-auth
              - update: configmap kube-system/aws-auth
                body: *add-role
  access-entries:
    summary: each creates an access entry, an object of its own
    expect: survives
    actors:
      writer-${n}:
        operations:
          add role ${n}:
            as: admin
            steps:
              - apply: accessentry team-${n}
                body:
                  spec: {principalArn: "arn:aws:iam::111122223333:role/team-${n}"}
