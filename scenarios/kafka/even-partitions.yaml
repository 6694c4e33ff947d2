description: |
  The fix for hot-partition.yaml: a key that spreads the traffic evenly, and one consumer for each partition.
  Each consumer then gets 150 / 12 = 12.5 messages a second at the peak, and can handle 20.
  With fewer than 12 pods, some consumers have two partitions. They get 25 a second, and fall behind.
  To see that, try `--set hpa.minReplicas=8 --set hpa.maxReplicas=8`.
manifests: [scaled-object-even.yaml, deployment.yaml]
duration: 30m
pods: { startup: 20s, onSigterm: drain }
load:
  - constant: 30
  - spike: { at: 10m, for: 10m, value: 120 }
queue:
  partitions: 12
  kafka: { rebalance: cooperative, commitInterval: 5s }
work: { time: 50ms, concurrency: 1 }
expect:
  # Each partition is an M/D/1 queue. The mean wait is 41.7 ms at the peak and 3.6 ms otherwise.
  # The peak has 5 of every 7 messages, which gives 30.8 ms.
  - wait.mean >= 28ms
  - wait.mean <= 34ms
  - wait.p99 <= 1s
