name: formula-fallback-value
description: A formula with metricType Value, and a fallback.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 12, 313s: 5, 373s: 12, 658s: 0, 1018s: 12 }
  b:
    replay:
      points: { 0s: 8, 658s: 0, 1018s: 8 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 103, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 433, for: 150, metricOutage: { metric: a, as: error } }
  - { at: 793, for: 150, metricOutage: { metric: a, as: error } }
