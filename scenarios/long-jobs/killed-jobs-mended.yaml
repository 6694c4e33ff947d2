description: |
  The fix for killed-jobs.yaml: a grace period of 14 minutes, which is longer than the longest job. No job is lost.
  The metric now also counts messages in flight. That keeps the pods for longer, but it is not enough to save the jobs.
  To see that, try `--set pods.gracePeriod=30s`.
manifests: [hpa-mended.yaml, deployment-mended.yaml]
duration: 3h
pods: { startup: 45s, onSigterm: drain }
load:
  - burst: { at: 5m, count: 2000 }
queue: { visibilityTimeout: 15m }
work:
  time: { uniform: { min: 5m, max: 13m } }
  concurrency: 10
metrics:
  transcode-backlog: { measure: backlog, via: cloudwatch-adapter }
expect:
  - work.interrupted == 0
  - pods.killed == 0
  - work.completed == 2000
