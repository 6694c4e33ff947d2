name: zero-3
description: To and from zero.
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
          58s: 21,
          148s: 75,
          178s: 42,
          223s: 0,
          343s: 62,
          433s: 58,
          523s: 0,
          733s: 62,
          778s: 21,
          808s: 88,
          853s: 0,
          973s: 76,
          1063s: 78,
          1123s: 0
        }
