name: fallback-static
description: Outages below and above the fallback count, and at zero.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 28, 313s: 86, 658s: 0, 1018s: 48 }
events:
  - { at: 103, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 433, for: 150, metricOutage: { metric: a, as: error } }
  - { at: 793, for: 150, metricOutage: { metric: a, as: error } }
  - { at: 1093, for: 15, metricOutage: { metric: a, as: error } }
