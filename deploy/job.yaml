# Runs the library in four shards. Each pod starts a control plane of its own, and has no access to this cluster.
# See docs/nightly.md.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: applyrace-
spec:
  completionMode: Indexed
  completions: 4 # the same as SHARDS below
  parallelism: 4
  backoffLimitPerIndex: 1
  activeDeadlineSeconds: 7200
  podFailurePolicy:
    rules:
      # An unexpected verdict or a bad argument would be the same a second time.
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shard
          image: example.invalid/applyrace:0.1.0 # yours, built from deploy/Dockerfile
          command: [/bin/sh, -euc]
          args:
            - |
              # The index counts from 0, and shards from 1.
              shard=$((JOB_COMPLETION_INDEX + 1))
              # The Job's name is new for each run, and the same in every shard.
              seed=$(printf %s "$JOB" | cksum | cut -d ' ' -f 1)
              exec applyrace run --offline --seed "$seed" --shard "$shard/$SHARDS" \
                --time-budget 20m --out "/results/$JOB/shard-$shard"
          env:
            - {name: SHARDS, value: "4"}
            - name: JOB
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: applyrace-results}
        - name: tmp
          emptyDir: {}
        # etcd keeps its data here if 1 GiB is free, which a container's default is not.
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 1536Mi}
