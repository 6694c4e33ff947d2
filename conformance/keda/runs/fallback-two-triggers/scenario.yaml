name: fallback-two-triggers
description: One of two triggers falls back.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 12, pending: 12, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 20, 253s: 73, 343s: 10, 568s: 0 }
  b:
    replay:
      points: { 0s: 12, 508s: 0 }
events:
  - { at: 103, for: 330, metricOutage: { metric: b, as: error } }
  - { at: 763, for: 210, metricOutage: { metric: a, as: error } }
  - { at: 853, for: 210, metricOutage: { metric: b, as: error } }
