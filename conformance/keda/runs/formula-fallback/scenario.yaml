name: formula-fallback
description: A formula and a static fallback.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 59,
          43s: 25,
          148s: 51,
          208s: 0,
          328s: 46,
          373s: 52,
          403s: 0,
          553s: 56,
          658s: 57,
          688s: 0,
          838s: 60,
          898s: 44,
          928s: 7,
          1003s: 0,
          1078s: 23,
          1153s: 0
        }
  b:
    replay:
      points:
        {
          0s: 0,
          73s: 14,
          178s: 8,
          208s: 11,
          238s: 0,
          358s: 36,
          403s: 29,
          478s: 30,
          508s: 0,
          688s: 5,
          733s: 0,
          928s: 15,
          1033s: 40,
          1078s: 34,
          1183s: 0
        }
events:
  - { at: 133, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 493, for: 180, metricOutage: { metric: b, as: error } }
  - { at: 853, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 898, for: 135, metricOutage: { metric: b, as: error } }
