name: triggers-outage
description: One of two triggers fails, with no fallback.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 30, 163s: 78, 253s: 15, 343s: 0, 703s: 40, 793s: 0, 1063s: 20 }
  b:
    replay:
      points: { 0s: 10, 208s: 0 }
events:
  - { at: 118, for: 300, metricOutage: { metric: b, as: error } }
  - { at: 628, for: 195, metricOutage: { metric: b, as: error } }
