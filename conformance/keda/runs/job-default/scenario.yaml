name: job-default
description: The default strategy, with an outage.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 11, pending: 6, onSigterm: exit }
work: { time: 50 }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          43s: 12,
          118s: 8,
          223s: 0,
          298s: 12,
          358s: 0,
          448s: 15,
          478s: 15,
          523s: 12,
          553s: 0,
          703s: 5,
          763s: 2,
          868s: 0,
          1003s: 9,
          1108s: 6,
          1183s: 0
        }
events:
  - { at: 418, for: 120, metricOutage: { metric: a, as: error } }
