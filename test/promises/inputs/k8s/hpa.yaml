apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: app }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: app }
  minReplicas: 2
  maxReplicas: 12
  metrics:
    - { type: External, external: { metric: { name: depth }, target: { type: AverageValue, averageValue: "4" } } }
