name: job-accurate-minimum
description: The accurate strategy with a minimum, and an outage.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 26, pending: 21, onSigterm: exit }
work: { time: 70 }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          73s: 2,
          133s: 7,
          193s: 6,
          223s: 0,
          358s: 8,
          418s: 5,
          493s: 0,
          658s: 7,
          733s: 0,
          868s: 7,
          928s: 2,
          1033s: 11,
          1063s: 0,
          1153s: 6,
          1183s: 8
        }
events:
  - { at: 418, for: 240, metricOutage: { metric: a, as: error } }
