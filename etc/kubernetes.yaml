# Runs `wxtoken refresh` every minute. scripts/release builds the image. Copy it to your registry, and name it below.
#
#   skopeo copy oci-archive:dist/wxtoken-0.2.0-amd64.oci.tar docker://registry.example.com/wxtoken:0.2.0
#   kubectl create secret generic wxtoken --from-file=shop.secret
#   kubectl apply -f kubernetes.yaml
#
# WeChat must see an allow-listed address, so give the pods a fixed egress or set `proxy` under [http].
apiVersion: v1
kind: ConfigMap
metadata:
  name: wxtoken
data:
  wxtoken.toml: |
    # Backoffs are kept by host, and each run's pod has a new hostname.
    host = "kubernetes"

    [redis]
    url = "redis://redis:6379"

    # A pod's copy of a token would end with the pod.
    [fallback]
    strategy = "fail"

    [apps.shop]
    appid = "wx0123456789abcdef"
    secret_file = "shop.secret"
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: wxtoken-refresh
spec:
  schedule: "* * * * *"
  # A pod that is stuck must not hold up the next. Runs that overlap are safe: only one renews each token.
  concurrencyPolicy: Allow
  startingDeadlineSeconds: 50
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      # The next minute's run is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: 300
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            fsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: refresh
              image: registry.example.com/wxtoken:0.2.0
              command: [wxtoken, refresh]
              resources:
                requests: {cpu: 10m, memory: 32Mi}
                limits: {memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - {name: config, mountPath: /etc/wxtoken, readOnly: true}
                - {name: state, mountPath: /var/lib/wxtoken}
          volumes:
            - name: config
              projected:
                defaultMode: 0440
                sources:
                  - configMap: {name: wxtoken}
                  - secret: {name: wxtoken}
            - name: state
              emptyDir: {}
