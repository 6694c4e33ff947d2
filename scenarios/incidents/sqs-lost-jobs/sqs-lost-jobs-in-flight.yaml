description: |
  A change that does not fix sqs-lost-jobs.yaml: the metric also counts messages in flight. The HPA removes pods later,
  but it still removes them, and a ReplicaSet does not know which pods are busy. The load and the timings are made up.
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
