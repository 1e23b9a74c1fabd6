# Run it with:    applyrace run SCENARIO_NAME.yaml
# Check it with:  applyrace validate SCENARIO_NAME.yaml
format: 1
name: "SCENARIO_NAME"
title: renaming a resource that manages a ConfigMap

# Defaults for ${name}. Override one with --set level=debug.
params:
  level: info

# What exists at the start of every trial. Also: "- file: manifests.yaml".
setup:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, namespace: default}
    data: {level: "${level}"}

# Terraform sees two addresses, and does not know that they are one object.
# Operations run in any order, unless one is "after" another.
actors:
  terraform:
    operations:
      destroy old:
        destroy:
          type: kubernetes_config_map
          object: configmap default/settings
      create new:
        create:
          type: kubernetes_config_map
          object: configmap default/settings
          body:
            data: {level: "${level}"}

# CEL. "finally" must hold at the end, and "always" after every request.
invariants:
  the settings exist:
    finally: present('configmap default/settings')

# Each strategy is laid over the file above. The run exits 0 if every verdict is the one expected.
strategies:
  parallel:
    expect: flaky # the race: a create that goes first is refused, and then the object is deleted
  ordered:
    summary: the create waits for the destroy
    expect: survives
    actors:
      terraform:
        operations:
          create new:
            after: [destroy old]
