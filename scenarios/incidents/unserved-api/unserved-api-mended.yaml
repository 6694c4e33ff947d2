description: |
  The fix for unserved-api.yaml on Kubernetes 1.21: the same spec, written as autoscaling/v2beta2. The load is made up.
manifests: [hpa-mended.yaml, deployment.yaml]
cluster: { version: "1.21" }
duration: 20m
metrics:
  cpu:
    replay: [{ points: { 0s: 50, 5m: 140 } }]
    recordedReplicas: 2
expect:
  - { to: 4m, always: desired == 2 }
  - replicas.final == 5
