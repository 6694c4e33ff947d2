description: |
  The same jobs as in killed-jobs.yaml, with a grace period of 14 minutes, which is above the longest job. None is lost.
  The metric now counts messages in flight too. That keeps the fleet up for longer, but by itself it saves no job:
  try `--set pods.gracePeriod=30s`.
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
