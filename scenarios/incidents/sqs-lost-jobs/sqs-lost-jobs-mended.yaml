description: |
  The fix for sqs-lost-jobs.yaml: a grace period that is longer than the longest job, and `safe-to-evict: "false"`, so
  that cluster-autoscaler removes a node only when it is empty. No job is lost. The load and the timings are made up.
manifests: [hpa.yaml, deployment-mended.yaml]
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
  - work.interrupted == 0
  - pods.killed == 0
  - work.completed == 4000
