description: |
  One busy customer puts 20% of a Kafka topic's traffic on one of its 12 partitions. A partition has one consumer, which
  handles 20 messages a second. At the peak of 150 a second, that partition gets 30, so it falls behind however many
  pods KEDA adds. The expectations check that this fault appears. The fix is in even-partitions.yaml.
manifests: [scaled-object.yaml, deployment.yaml]
duration: 1h
pods: { startup: 20s, onSigterm: drain }
load:
  - constant: 30
  - spike: { at: 10m, for: 10m, value: 120 }
queue:
  partitions: 12
  kafka: { shares: [20%], rebalance: cooperative, commitInterval: 5s }
work: { time: 50ms, concurrency: 1 }
expect:
  # The hot partition gains 30 - 20 = 10 messages a second for 600 s. Those 6,000 take 300 s to process.
  # Chance moves that by up to 20 s. It is longer if the consumer also has other partitions while the group grows.
  - wait.max >= 280s
  - wait.max <= 7m
  # KEDA cuts a lag of 650 or more to 12 partitions x 50. So it asks for 13 pods at most, and never for its maximum of 30.
  - replicas.max <= 13
  # After the peak the partition gets 6 a second and loses 14, so 6,000 messages take about 7 minutes to clear.
  - { from: 20m, to: 26m, always: visible >= 500 }
  - { from: 31m, always: visible <= 100 }
