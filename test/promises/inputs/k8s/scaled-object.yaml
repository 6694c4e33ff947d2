apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: app }
spec:
  scaleTargetRef: { name: app }
  maxReplicaCount: 8
  cooldownPeriod: 60
  triggers:
    - { type: aws-sqs-queue, metadata: { queueURL: jobs, awsRegion: eu-west-1, queueLength: "2" } }
    - { type: external, name: own, metadata: { scalerAddress: "scaler:9090" } }
