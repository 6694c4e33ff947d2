description: |
  A queue worker, rebuilt from three hours of recordings with one point a minute. The load and the work time are
  inferred from them, and the simulated replicas are compared with the recorded ones. The recordings are synthetic.
  The guides docs/guides/tuning.md and docs/guides/capacity.md use this example.
manifests: [invoices-k8s.yaml]
initialReplicas: 7

load:
  - infer:
      visible: { file: invoices-recorded.csv, series: waiting }
      inFlight: { file: invoices-recorded.csv, series: inFlight }
      completions: { file: invoices-recorded.csv, series: deleted, unit: count }
observed:
  replicas: { file: invoices-recorded.csv, series: replicas }
  backlog:
    - { file: invoices-recorded.csv, series: waiting }
    - { file: invoices-recorded.csv, series: inFlight }

pods:
  startup: 45s
  onSigterm: drain
queue:
  visibilityTimeout: 5m
work:
  concurrency: 4
metrics:
  invoices-backlog: { measure: backlog, via: prometheus }

expect:
  - wait.p99 <= 30s
  - backtest.replicas.podHoursError <= 10%
  - backtest.replicas.podHoursError >= -10%
