description: |
  A web service whose sale opens at 10:00, when the load grows sixfold in two minutes. It passes on an ordinary day.
  To see what a sale four times as big needs, run `hpa-sim plan` on this file with `--load 4x`.
manifests: [ticket-sale-k8s.yaml]
start: 2026-03-06T09:40:00Z
duration: 45m
cluster:
  nodes: { cpu: 4, memory: 14Gi, min: 2, max: 20, startup: 2m }

load:
  - constant: 4
  - ramp: { at: 20m, for: 2m, from: 0, to: 20 }
  - ramp: { at: 30m, for: 10m, from: 0, to: -16 }
service:
  balancing: leastBusy
  queueLimit: 50
  timeout: 60s
  routingLag: 0s
pods:
  startup: 40s
  onSigterm: drain
work:
  time: { p50: 600ms, p99: 3s }
  concurrency: 4
  cpu: 250m

expect:
  - latency.p99 <= 5s
  - work.failed == 0
