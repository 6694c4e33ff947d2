# A queue behind a slow metric, with a morning climb and a spike.
manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: { name: queue }
    spec:
      scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: queue }
      minReplicas: 10
      maxReplicas: 60
      metrics:
        - type: External
          external: { metric: { name: backlog }, target: { type: AverageValue, averageValue: "2" } }
duration: 1h
pods: { startup: 45s, gracePeriod: 3m }
load:
  - constant: 1
  - ramp: { at: 10m, for: 15m, from: 0, to: 4 }
  - spike: { at: 35m, for: 5m, value: 3 }
  - ramp: { at: 42m, for: 5m, from: 0, to: -4 }
queue: { visibilityTimeout: 10m }
work: { time: { lognormal: { mean: 8s, cv: 0.7 } }, concurrency: 4 }
metrics:
  backlog: { measure: backlog, via: prometheus }
expect: [wait.p99 <= 45s]
