description: |
  A change that does not fix sqs-lost-jobs.yaml: a disruption budget that allows no eviction. It stops cluster-autoscaler
  from draining nodes, but a scale-down by the HPA ignores budgets. The load and the timings are made up.
manifests: [hpa.yaml, deployment.yaml, budget.yaml]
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
  - work.interrupted >= 500
