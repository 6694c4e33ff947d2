apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: app }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: app }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - { type: External, external: { metric: { name: depth }, target: { type: AverageValue, averageValue: "4" } } }
status:
  currentReplicas: 9
  desiredReplicas: 9
  currentMetrics:
    - { type: External, external: { metric: { name: depth }, current: { averageValue: 1556m } } }
  conditions:
    - { type: AbleToScale, status: "True", reason: ScaleDownStabilized }
