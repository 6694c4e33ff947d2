name: fallback-value
description: Fallback for metricType Value.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 12, pending: 12, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 14, 73s: 10, 313s: 16, 403s: 10, 658s: 0, 1018s: 10 }
events:
  - { at: 103, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 433, for: 150, metricOutage: { metric: a, as: error } }
  - { at: 793, for: 150, metricOutage: { metric: a, as: error } }
  - { at: 1093, for: 15, metricOutage: { metric: a, as: error } }
