apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: clicks
spec:
  scaleTargetRef:
    name: clicks
  minReplicaCount: 4
  maxReplicaCount: 30
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka.example.com:9092
        consumerGroup: clicks
        topic: clicks
        lagThreshold: "50"
