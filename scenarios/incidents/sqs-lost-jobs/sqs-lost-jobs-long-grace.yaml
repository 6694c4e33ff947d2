description: |
  A partial fix for sqs-lost-jobs.yaml: a grace period of 26 minutes, which is longer than the longest job. Jobs now
  finish when the HPA removes their pod. Some are still lost, because cluster-autoscaler gives a pod 10 minutes at most.
  The load and the timings are made up.
manifests: [hpa.yaml, deployment-long-grace.yaml]
cluster:
  nodes: { cpu: 8, memory: 32Gi, max: 200, startup: 3m }
duration: 8h
pods: { startup: 45s, onSigterm: drain }
load:
  - burst: { at: 5m, count: 4000 }
queue: { visibilityTimeout: 30m }
work:
  time: { uniform: { min: 10m, max: 25m } }
  concurrency: 10
metrics:
  renders-visible: { measure: visible }
expect:
  - work.interrupted >= 10
  - work.interrupted < 500
