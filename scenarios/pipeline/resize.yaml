apiVersion: apps/v1
kind: Deployment
metadata:
  name: resize
spec:
  selector:
    matchLabels: { app: resize }
  template:
    metadata:
      labels: { app: resize }
    spec:
      containers:
        - name: worker
          image: registry.example.com/resize:1.0.0
          resources:
            requests: { cpu: "1", memory: 1Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: resize
spec:
  scaleTargetRef:
    name: resize
  minReplicaCount: 4
  maxReplicaCount: 30
  triggers:
    - type: aws-sqs-queue
      metadata:
        queueURL: https://sqs.eu-west-1.amazonaws.com/123456789012/resize
        awsRegion: eu-west-1
        queueLength: "2"
