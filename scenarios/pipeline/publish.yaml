apiVersion: apps/v1
kind: Deployment
metadata:
  name: publish
spec:
  selector:
    matchLabels: { app: publish }
  template:
    metadata:
      labels: { app: publish }
    spec:
      containers:
        - name: worker
          image: registry.example.com/publish:1.0.0
          resources:
            requests: { cpu: 250m, memory: 256Mi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: publish
spec:
  scaleTargetRef:
    name: publish
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: aws-sqs-queue
      metadata:
        queueURL: https://sqs.eu-west-1.amazonaws.com/123456789012/publish
        awsRegion: eu-west-1
        queueLength: "2"
