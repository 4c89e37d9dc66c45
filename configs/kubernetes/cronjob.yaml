# Spreads the tables over four pods. Each takes the tables that hash to its
# index, so they need no coordination. Needs Kubernetes 1.29 or newer, an image
# built from the Dockerfile, and the cluster's site files. Those go in a Secret,
# since they can hold keys and the password of the metastore's database:
#
#   kubectl create secret generic hadoop-conf --from-file=/etc/hadoop/conf/core-site.xml \
#     --from-file=/etc/hadoop/conf/hdfs-site.xml --from-file=/etc/hive/conf/hive-site.xml
apiVersion: v1
kind: ConfigMap
metadata:
  name: reconcile
data:
  reconcile.yaml: |
    table:
      - logs.*
    since: 3d
    settle: 5m
    max-add: 1000
    user: etl
---
# Memory, without which a dropped partition comes back. The pods run at once on
# any nodes, so its storage class must offer ReadWriteMany and file locks.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: reconcile-state
spec:
  accessModes: [ReadWriteMany]
  # storageClassName: nfs
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: reconcile
spec:
  schedule: "*/10 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  jobTemplate:
    spec:
      completionMode: Indexed
      # To use more pods, change these two and the 4 in --shard.
      completions: 4
      parallelism: 4
      activeDeadlineSeconds: 3600
      # A shard that fails does not stop the others.
      backoffLimitPerIndex: 1
      podFailurePolicy:
        rules:
          # A retry does not help a refusal or bad settings.
          - action: FailIndex
            onExitCodes:
              operator: In
              values: [5, 64]
          - action: Ignore
            onPodConditions:
              - type: DisruptionTarget
                status: "True"
      template:
        spec:
          restartPolicy: Never
          # Time for the batch in flight to finish.
          terminationGracePeriodSeconds: 180
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            # Lets the image's user write to the volume.
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: reconcile
              image: registry.example.com/reconcile:dev # where you pushed it
              args:
                - --config=/etc/reconcile/reconcile.yaml
                - --conf-dir=/etc/hadoop/conf
                - --state-dir=/var/lib/reconcile
                - --shard=$(JOB_COMPLETION_INDEX)/4
                - --output=json
                - --log-format=json
                - --log-level=info
              resources:
                requests:
                  cpu: 100m
                  memory: 128Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: settings
                  mountPath: /etc/reconcile
                  readOnly: true
                - name: hadoop-conf
                  mountPath: /etc/hadoop/conf
                  readOnly: true
                - name: state
                  mountPath: /var/lib/reconcile
          volumes:
            - name: settings
              configMap:
                name: reconcile
            - name: hadoop-conf
              secret:
                secretName: hadoop-conf
            - name: state
              persistentVolumeClaim:
                claimName: reconcile-state
