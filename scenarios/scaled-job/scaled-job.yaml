apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: transcode
spec:
  maxReplicaCount: 60
  pollingInterval: 15
  rollout:
    strategy: gradual
  scalingStrategy:
    strategy: accurate
  jobTargetRef:
    backoffLimit: 2
    template:
      spec:
        restartPolicy: Never
        containers:
          - name: worker
            image: registry.example.com/transcode:1.0.0
            resources:
              requests:
                cpu: "2"
                memory: 2Gi
  triggers:
    - type: aws-sqs-queue
      metadata:
        queueURL: https://sqs.eu-west-1.amazonaws.com/123456789012/videos
        awsRegion: eu-west-1
        queueLength: "1"
        scaleOnInFlight: "false"
