apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: transcoder
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: transcoder
  minReplicas: 2
  maxReplicas: 100
  metrics:
    - type: External
      external:
        metric:
          name: transcode-backlog
        target:
          type: AverageValue
          averageValue: "40"
