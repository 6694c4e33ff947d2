description: |
  Workers take SQS jobs of 5 to 13 minutes. As they take them, the visible count falls and the HPA removes pods.
  A ReplicaSet does not know which pods are busy, and the grace period is 30 s, so jobs are killed and start again.
  The expectations check that this fault appears. The fix is in killed-jobs-mended.yaml.
manifests: [hpa.yaml, deployment.yaml]
duration: 3h
pods: { startup: 45s, onSigterm: drain }
load:
  - burst: { at: 5m, count: 2000 }
queue: { visibilityTimeout: 15m }
work:
  time: { uniform: { min: 5m, max: 13m } }
  concurrency: 10
metrics:
  transcode-visible: { measure: visible, via: cloudwatch-adapter }
expect:
  - work.interrupted >= 200
  - pods.killed >= 20
