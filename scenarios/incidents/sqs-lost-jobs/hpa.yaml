apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: renderer
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: renderer
  minReplicas: 2
  maxReplicas: 1024
  metrics:
    - type: External
      external:
        metricName: renders-visible
        targetAverageValue: 40
---
apiVersion: metrics.aws/v1alpha1
kind: ExternalMetric
metadata:
  name: renders-visible
spec:
  name: renders-visible
  queries:
    - id: visible
      metricStat:
        metric:
          namespace: AWS/SQS
          metricName: ApproximateNumberOfMessagesVisible
          dimensions:
            - name: QueueName
              value: renders
        period: 60
        stat: Average
        unit: Count
      returnData: true
