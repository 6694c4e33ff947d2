name: value-1
description: metricType Value.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          73s: 27,
          118s: 65,
          163s: 0,
          283s: 73,
          343s: 0,
          448s: 42,
          538s: 23,
          598s: 93,
          673s: 0,
          793s: 57,
          883s: 92,
          943s: 31,
          988s: 0,
          1078s: 82,
          1168s: 77
        }
