format: 1
name: overlapping-helm-upgrades
title: two pipelines upgrade one release, with the real helm
report:
  source: helm/helm#8987
  summary: >-
    Helm's only lock is the status of the last release record. An upgrade that meets another gets
    "another operation is in progress" or "release: already exists". If one is killed midway, its
    record stays pending, and every later upgrade is refused.
assumes:
  - The chart holds one ConfigMap and no hook.

files:
  chart/Chart.yaml: |
    {apiVersion: v2, name: app, version: 1.0.0}
  chart/templates/settings.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {build: {{ .Values.build | quote }}}

prepare:
  - [helm, install, app, ./chart, --set, build=0, --disable-openapi-validation]

actors:
  pipelines:
    operations:
      first upgrade:
        command: [helm, upgrade, app, ./chart, --set, build=1, --disable-openapi-validation]
      second upgrade:
        command: [helm, upgrade, app, ./chart, --set, build=2, --disable-openapi-validation]

invariants:
  the release is upgraded:
    finally: object('configmap default/settings').data.build != '0'
  no upgrade is pending:
    finally: list('secret default/*').all(record, record.metadata.labels.status != 'pending-upgrade')

x-killed: &killed
  killed midway:
    match: {verb: PATCH, object: configmap default/settings}
    kill: true

strategies:
  parallel:
    summary: both upgrades run at once
    expect: flaky
  one-at-a-time:
    summary: the pipelines share a lock
    use: serial
    expect: survives
  killed-then-retry:
    summary: a lone upgrade may be killed, and is then run again
    use: retry
    expect: flaky
    faults: *killed
    actors:
      pipelines:
        operations:
          second upgrade: null
  killed-then-clear:
    summary: the same, but each try first deletes a record that is still pending
    use: retry
    expect: survives
    faults: *killed
    actors:
      pipelines:
        operations:
          second upgrade: null
          clear pending records:
            rerun: true
            command: [kubectl, delete, secret, --selector, "name=app,status=pending-upgrade", --wait=false]
          first upgrade: {after: [clear pending records]}
