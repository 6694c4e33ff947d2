# Long jobs in bursts under KEDA. A policy that scales down too soon kills them.
manifests:
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata: { name: keda }
    spec:
      scaleTargetRef: { name: keda }
      minReplicaCount: 2
      maxReplicaCount: 50
      advanced:
        horizontalPodAutoscalerConfig:
          behavior: { scaleDown: { stabilizationWindowSeconds: 600 } }
      triggers:
        - type: aws-sqs-queue
          metadata: { queueURL: https://sqs.example.com/1/jobs, queueLength: "3", awsRegion: eu-west-1 }
duration: 90m
pods: { startup: 40s, gracePeriod: 70s }
load:
  - constant: 0.05
  - { burst: { at: 5m, count: 300 }, repeat: 30m }
queue: { visibilityTimeout: 10m }
work: { time: { uniform: { min: 20s, max: 75s } }, concurrency: 2 }
expect: [wait.p95 <= 8m]
