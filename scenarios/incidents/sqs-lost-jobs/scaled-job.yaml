apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: renderer
spec:
  maxReplicaCount: 1024
  rollout:
    strategy: gradual
  jobTargetRef:
    template:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
      spec:
        restartPolicy: Never
        containers:
          - name: app
            image: registry.example.com/renderer:1.0.0
            resources:
              requests:
                cpu: "1"
                memory: 2Gi
  triggers:
    - type: aws-sqs-queue
      metadata:
        queueURL: https://sqs.eu-west-1.amazonaws.com/123456789012/renders
        awsRegion: eu-west-1
        queueLength: "10"
