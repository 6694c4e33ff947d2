apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: broker
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: broker
  minReplicas: 3
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 80
