description: |
  An autoscaling/v2 HPA works on Kubernetes 1.23, as here, and is refused by a 1.21 cluster, which does not serve that
  version. To see the refusal, and the version that 1.21 does serve, add `--set cluster.version=1.21`.
  After a public bug report. The two versions and the refusal were reported; the limits, the target and the load are ours.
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
