manifests: [../k8s/hpa.yaml, ../k8s/deployment.yaml]
duration: 15m
load: 2/s
work: { time: { p50: 3s, p99: 15s }, concurrency: 2 }
pods: { onSigterm: exit }
metrics: { depth: { measure: backlog, via: cloudwatch-adapter } }
events:
  - { at: 1m, every: 1m, until: 2m, setReplicas: 7, target: app }
  - { at: 3m, setPolicy: { target: 2, minReplicas: 4, maxReplicas: 9 } }
  - { at: 4m, for: 1m, metricOutage: { metric: depth, as: zero } }
  - { at: 5m, rollout: { maxSurge: 1, maxUnavailable: 25%, badSpec: false } }
  - { at: 6m, for: 1m, quota: { pods: 6 } }
  - { at: 8m, crash: { pods: 1 } }
  - { at: 9m, for: 30s, unready: { pods: 50% } }
  - { at: 10m, evict: { pods: 2 } }
  - { at: 11m, spotReclaim: { pods: 1, notice: 10s } }
  - { at: 12m, for: 1m, slowWork: 2 }
  - { at: 14m, apply: [../k8s/hpa.yaml, ../k8s/deployment.yaml] }
