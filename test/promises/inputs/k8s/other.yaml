apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: other }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: other }
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - { type: External, external: { metric: { name: depth }, target: { type: AverageValue, averageValue: "4" } } }
