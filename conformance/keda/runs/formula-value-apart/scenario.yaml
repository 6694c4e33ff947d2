name: formula-value-apart
description: A formula with metricType Value.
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
          0s: 0,
          28s: 41,
          58s: 0,
          148s: 15,
          193s: 55,
          283s: 0,
          373s: 48,
          418s: 28,
          523s: 0,
          658s: 10,
          763s: 0,
          928s: 22,
          973s: 15,
          1078s: 0,
          1153s: 5
        }
  b:
    replay:
      points:
        {
          0s: 0,
          73s: 28,
          133s: 0,
          343s: 29,
          388s: 11,
          493s: 0,
          703s: 40,
          748s: 14,
          778s: 33,
          823s: 0,
          988s: 34,
          1033s: 35,
          1063s: 0
        }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 14 } }
