# Which operator owns which finalizer. `Operator` in src/operators.rs explains the keys.
# Each comment names where the operator's own source defines the finalizers below it.

# kubernetes/cloud-provider: service/helpers/helper.go. It runs with the control plane.
- {finalizer: service.kubernetes.io/load-balancer-cleanup}

# kubernetes-sigs/aws-load-balancer-controller: pkg/shared_constants and controllers/elbv2
- finalizer: ingress.k8s.aws/resources
  image: aws-load-balancer-controller
  chart: aws-load-balancer-controller
  kinds: [Ingress.networking.k8s.io]
  adds: true
  if:
    - /spec/ingressClassName: alb
    - /metadata/annotations/kubernetes.io~1ingress.class: alb
- {finalizer: group.ingress.k8s.aws/*, image: aws-load-balancer-controller, chart: aws-load-balancer-controller}
- finalizer: service.k8s.aws/resources
  image: aws-load-balancer-controller
  chart: aws-load-balancer-controller
  kinds: [Service]
  adds: true
  if:
    - {/spec/type: LoadBalancer, /spec/loadBalancerClass: service.k8s.aws/nlb}
    # By default its webhook gives that class to a load balancer with none.
    - {/spec/type: LoadBalancer, /spec/loadBalancerClass: null}
    - /metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-type: external
    - /metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-type: nlb-ip
- finalizer: elbv2.k8s.aws/resources
  image: aws-load-balancer-controller
  chart: aws-load-balancer-controller
  kinds: [TargetGroupBinding.elbv2.k8s.aws]
  adds: true
- {finalizer: aga.k8s.aws/resources, image: aws-load-balancer-controller, chart: aws-load-balancer-controller}

# cert-manager/cert-manager: pkg/apis/acme/v1/const.go
- finalizer: acme.cert-manager.io/finalizer
  image: cert-manager-controller
  chart: cert-manager
  container: controller
  kinds: [Challenge.acme.cert-manager.io]
  adds: true
- {finalizer: finalizer.acme.cert-manager.io, image: cert-manager-controller, chart: cert-manager, container: controller}

# kubernetes-sigs/karpenter and aws/karpenter-provider-aws: pkg/apis/v1/labels.go
- {finalizer: karpenter.sh/termination, image: karpenter/controller, chart: karpenter, kinds: [NodeClaim.karpenter.sh], adds: true}
- {finalizer: karpenter.sh/termination, image: karpenter/controller, chart: karpenter, kinds: [Node]}
- finalizer: karpenter.k8s.aws/termination
  image: karpenter/controller
  chart: karpenter
  kinds: [EC2NodeClass.karpenter.k8s.aws]
  adds: true

# argoproj/argo-cd: pkg/apis/application/v1alpha1/application_defaults.go. Users put these on their objects themselves.
- finalizer: resources-finalizer.argocd.argoproj.io*
  image: argocd
  chart: argo-cd
  container: application-controller
  kinds: [Application.argoproj.io, AppProject.argoproj.io]
- {finalizer: pre-delete-finalizer.argocd.argoproj.io*, image: argocd, chart: argo-cd, container: application-controller}
- {finalizer: post-delete-finalizer.argocd.argoproj.io*, image: argocd, chart: argo-cd, container: application-controller}

# fluxcd/source-controller, kustomize-controller, helm-controller and notification-controller: api/
- finalizer: finalizers.fluxcd.io
  image: source-controller
  kinds:
    - Bucket.source.toolkit.fluxcd.io
    - GitRepository.source.toolkit.fluxcd.io
    - HelmChart.source.toolkit.fluxcd.io
    - OCIRepository.source.toolkit.fluxcd.io
  adds: true
- finalizer: finalizers.fluxcd.io
  image: source-controller
  kinds: [HelmRepository.source.toolkit.fluxcd.io]
  adds: true
  if: [{/spec/type: null}, {/spec/type: default}]
- {finalizer: finalizers.fluxcd.io, image: kustomize-controller, kinds: [Kustomization.kustomize.toolkit.fluxcd.io], adds: true}
- {finalizer: finalizers.fluxcd.io, image: helm-controller, kinds: [HelmRelease.helm.toolkit.fluxcd.io], adds: true}
- {finalizer: finalizers.fluxcd.io, image: notification-controller, kinds: [Receiver.notification.toolkit.fluxcd.io], adds: true}

# external-secrets/external-secrets: pkg/controllers/externalsecret, clusterexternalsecret, pushsecret, secretstore and generatorstate
- finalizer: externalsecrets.external-secrets.io/externalsecret-cleanup
  image: external-secrets
  chart: external-secrets
  container: external-secrets
  kinds: [ExternalSecret.external-secrets.io]
  adds: true
- finalizer: externalsecrets.external-secrets.io/clusterexternalsecret-cleanup
  image: external-secrets
  chart: external-secrets
  container: external-secrets
  kinds: [ClusterExternalSecret.external-secrets.io]
  adds: true
- finalizer: pushsecret.externalsecrets.io/finalizer
  image: external-secrets
  chart: external-secrets
  container: external-secrets
  kinds: [PushSecret.external-secrets.io]
  adds: true
  if: [{/spec/deletionPolicy: Delete}]
- {finalizer: generatorstate.externalsecrets.io/finalizer, image: external-secrets, chart: external-secrets, container: external-secrets}
- {finalizer: secretstore.externalsecrets.io/finalizer, image: external-secrets, chart: external-secrets, container: external-secrets}
