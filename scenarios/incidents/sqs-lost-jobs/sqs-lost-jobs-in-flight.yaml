description: |
  Not a mend for sqs-lost-jobs.yaml: the metric counts messages in flight too. The fleet shrinks later, but it still
  shrinks, and a ReplicaSet does not know which pod is busy. The load and the timings are ours.
manifests: [hpa-in-flight.yaml, deployment.yaml]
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
  renders-backlog: { measure: backlog }
expect:
  - work.interrupted >= 500
