description: |
  An autoscaling/v2 HPA works on Kubernetes 1.23, as it does here. A 1.21 cluster refuses it, because it does not serve
  that API version. To see the error, and the version that 1.21 does serve, add `--set cluster.version=1.21`.
  The two versions and the error come from a public bug report. The limits, the target and the load are made up.
manifests: [hpa.yaml, deployment.yaml]
cluster: { version: "1.23" }
duration: 20m
metrics:
  cpu:
    replay: [{ points: { 0s: 50, 5m: 140 } }]
    recordedReplicas: 2
expect:
  - { to: 4m, always: desired == 2 }
  - replicas.final == 5
