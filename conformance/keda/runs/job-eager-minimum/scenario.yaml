name: job-eager-minimum
description: The eager strategy with a minimum.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 31, pending: 26, onSigterm: exit }
work: { time: 95 }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          73s: 1,
          103s: 9,
          193s: 0,
          268s: 11,
          358s: 14,
          463s: 0,
          538s: 10,
          598s: 0,
          763s: 15,
          823s: 0,
          898s: 6,
          988s: 5,
          1018s: 0,
          1153s: 11,
          1183s: 0
        }
