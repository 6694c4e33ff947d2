# Two weeks that peak at about 1,400 messages a second: a daily wave, a weekly one, and noise.
manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: { name: weeks }
    spec:
      scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: weeks }
      minReplicas: 2
      maxReplicas: 200
      metrics:
        - type: External
          external: { metric: { name: backlog }, target: { type: AverageValue, averageValue: "6" } }
duration: 14d
initialReplicas: 20
pods: { startup: 30s }
load:
  - sine: { mean: 700, amplitude: 400, period: 24h }
    noise: { cv: 0.05, every: 5m }
  - sine: { mean: 100, amplitude: 100, period: 7d }
queue: { visibilityTimeout: 30s }
work:
  time: { lognormal: { mean: 150ms, cv: 1 } }
  concurrency: 10
metrics:
  backlog: { measure: backlog }
expect:
  - wait.p99 <= 5s
