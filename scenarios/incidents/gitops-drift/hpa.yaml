apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: mailer
  namespace: shop
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: mailer
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: External
      external:
        metric:
          name: datadogmetric@shop:mailer-backlog
        target:
          type: AverageValue
          averageValue: "3"
---
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata:
  name: mailer-backlog
  namespace: shop
spec:
  query: avg:mailer.backlog{env:production}
