description: |
  A well-configured SQS worker on a morning when the load rises to a peak and falls again, with a promotion at the peak.
  The metric counts messages in flight, and the grace period is longer than the jobs.
  To see it fail, try `--set hpa.maxReplicas=15` or `--set pods.gracePeriod=5s`.
manifests: [hpa.yaml, deployment.yaml]
duration: 4h
pods:
  startup: { uniform: { min: 20s, max: 40s } }
  onSigterm: drain
load:
  - sine: { mean: 15, amplitude: 12, period: 4h }
    shift: 1h
  - spike: { at: 2h, for: 10m, value: 15 }
queue: { visibilityTimeout: 2m, maxReceiveCount: 5 }
work:
  time: { p50: 5s, p99: 25s }
  concurrency: 10
metrics:
  orders-backlog: { measure: backlog, via: { preset: prometheus, period: 30s } }
price: { vcpuHour: 0.04, gibHour: 0.005 }
expect:
  - wait.p99 <= 30s
  - work.interrupted == 0
  - work.deadLettered == 0
  - { always: oldestAge <= 5m }
  - { from: 3h50m, always: desired <= 10 }
