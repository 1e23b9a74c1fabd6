# Where the Job's shards write their reports. Add a storageClassName if the default class cannot be shared.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: applyrace-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
