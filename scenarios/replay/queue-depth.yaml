description: |
  Three hours of queue depth, replayed through an HPA: a slow rise in the morning, then a batch that takes it to its
  maximum. The data is synthetic. A replay shows what the HPA would have decided. It cannot say how long messages waited.
manifests: [hpa.yaml]
metrics:
  queue-depth:
    replay: [{ file: depth.csv }]
expect:
  - replicas.max == 20
  - replicas.final == 2
  - { from: 2h, by: 2h5m, reach: ready == 20 }
