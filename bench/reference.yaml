# The reference speed job: about 8.64 million messages in 24 hours.
manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: { name: reference }
    spec:
      scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: reference }
      minReplicas: 2
      maxReplicas: 200
      metrics:
        - type: External
          external: { metric: { name: backlog }, target: { type: AverageValue, averageValue: "8" } }
engine: exact
duration: 24h
pods: { startup: 30s }
load:
  - sine: { mean: 100, amplitude: 60, period: 24h }
queue: { visibilityTimeout: 30s }
work:
  time: { lognormal: { mean: 2s, cv: 1 } }
  concurrency: 10
metrics:
  backlog: { measure: backlog }
