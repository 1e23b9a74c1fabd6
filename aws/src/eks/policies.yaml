# What EKS's access policies allow, as the rules of a ClusterRole. Each lists the policies that have it.
#
# The source is "Review access policy permissions" in the Amazon EKS User Guide (awsdocs/amazon-eks-user-guide,
# commit 4d52b4d0). Its rules for the group `extensions`, which no server has any more, are left out.
- policies: [AmazonEKSClusterAdminPolicy]
  rules:
    - {apiGroups: ['*'], resources: ['*'], verbs: ['*']}

- policies: [AmazonEKSAdminViewPolicy]
  rules:
    - {apiGroups: ['*'], resources: ['*'], verbs: &read [get, list, watch]}

- policies: [AmazonEKSViewPolicy, AmazonEKSEditPolicy, AmazonEKSAdminPolicy]
  rules:
    - apiGroups: ['']
      resources: [
        bindings, configmaps, endpoints, events, limitranges, namespaces, namespaces/status, persistentvolumeclaims,
        persistentvolumeclaims/status, pods, pods/log, pods/status, replicationcontrollers, replicationcontrollers/scale,
        replicationcontrollers/status, resourcequotas, resourcequotas/status, serviceaccounts, services, services/status
        ]
      verbs: *read
    - apiGroups: [apps]
      resources: [
        controllerrevisions, daemonsets, daemonsets/status, deployments, deployments/scale, deployments/status,
        replicasets, replicasets/scale, replicasets/status, statefulsets, statefulsets/scale, statefulsets/status
        ]
      verbs: *read
    - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers, horizontalpodautoscalers/status], verbs: *read}
    - {apiGroups: [batch], resources: [cronjobs, cronjobs/status, jobs, jobs/status], verbs: *read}
    - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: *read}
    - {apiGroups: [networking.k8s.io], resources: [ingresses, ingresses/status, networkpolicies], verbs: *read}
    - {apiGroups: [policy], resources: [poddisruptionbudgets, poddisruptionbudgets/status], verbs: *read}

- policies: [AmazonEKSEditPolicy, AmazonEKSAdminPolicy]
  rules:
    - apiGroups: ['']
      resources: [
        configmaps, events, persistentvolumeclaims, pods, pods/attach, pods/exec, pods/portforward, pods/proxy,
        replicationcontrollers, replicationcontrollers/scale, secrets, serviceaccounts, services, services/proxy
        ]
      verbs: &write [create, delete, deletecollection, patch, update]
    - apiGroups: ['']
      resources: [pods/attach, pods/exec, pods/portforward, pods/proxy, secrets, services/proxy]
      verbs: *read
    - {apiGroups: [''], resources: [serviceaccounts], verbs: [impersonate]}
    - apiGroups: [apps]
      resources: [
        daemonsets, deployments, deployments/rollback, deployments/scale, replicasets, replicasets/scale, statefulsets,
        statefulsets/scale
        ]
      verbs: *write
    - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: *write}
    - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: *write}
    - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: *write}
    - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *write}

- policies: [AmazonEKSAdminPolicy]
  rules:
    - {apiGroups: [authorization.k8s.io], resources: [localsubjectaccessreviews], verbs: [create]}
    - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, roles], verbs: *read}
    - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, roles], verbs: *write}
