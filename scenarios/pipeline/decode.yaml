apiVersion: apps/v1
kind: Deployment
metadata:
  name: decode
spec:
  selector:
    matchLabels: { app: decode }
  template:
    metadata:
      labels: { app: decode }
    spec:
      containers:
        - name: worker
          image: registry.example.com/decode:1.0.0
          resources:
            requests: { cpu: "1", memory: 1Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: decode
spec:
  scaleTargetRef:
    name: decode
  minReplicaCount: 3
  maxReplicaCount: 20
  triggers:
    - type: aws-sqs-queue
      metadata:
        queueURL: https://sqs.eu-west-1.amazonaws.com/123456789012/decode
        awsRegion: eu-west-1
        queueLength: "2"
