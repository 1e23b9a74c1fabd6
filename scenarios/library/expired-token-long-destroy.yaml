format: 1
extends: expired-token
name: expired-token-long-destroy
title: the same destroy, with a load balancer that is slow to go
assumes:
  - The token in the state is token_age old.
  - The ingress goes within the range ingress_takes. The provider polls for it, and gives up at 20 minutes.

params:
  ingress_takes: 1m..18m
  ingress_finalizers: [ingress.k8s.aws/resources]

standIns:
  load-balancer-controller:
    operations:
      the ingress's removal:
        when: terminating('ingress shop/web')
        steps:
          - sleep: ${ingress_takes}
          - patch: ingress shop/web
            body:
              metadata: {finalizers: null}

twin:
  # The provider cannot set a finalizer, and neither does it mind one.
  thenSetup:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: web, namespace: shop, finalizers: "${ingress_finalizers}"}

strategies:
  token-in-state: {expect: fails}
  refresh-first: {expect: flaky}
  ephemeral: {expect: flaky}
  exec: {expect: survives}
