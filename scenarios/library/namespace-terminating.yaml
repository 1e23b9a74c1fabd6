format: 1
name: namespace-terminating
title: reinstalling into a namespace that was just deleted
report:
  source: helmwave/helmwave#697
  summary: A reinstall finds the old namespace still there, and its first create in it gets a 403.
assumes:
  - The namespace controller starts within 30 seconds.

setup:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: app}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: release, namespace: app}
    data: {revision: old}

actors:
  deploy:
    operations:
      uninstall:
        steps:
          - delete: namespace app
      install:
        after: [uninstall]
        steps:
          - {create: namespace app, tolerate: [409]}
          - create: configmap app/release
            body:
              data: {revision: new}

invariants:
  the new release is there:
    finally: present('configmap app/release') && object('configmap app/release').data.revision == 'new'

strategies:
  no-wait:
    summary: the install follows the delete request at once
    expect: flaky
  wait-for-deletion:
    summary: the uninstall ends only when the namespace has gone
    expect: survives
    actors:
      deploy:
        operations:
          uninstall:
            steps: null
            destroy: {type: kubernetes_namespace, object: namespace app}
