name: fallback-threshold-0
description: A failureThreshold of 0.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 22, 313s: 95, 658s: 0, 1018s: 35 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 103, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 433, for: 150, metricOutage: { metric: a, as: error } }
  - { at: 793, for: 150, metricOutage: { metric: a, as: error } }
  - { at: 1093, for: 15, metricOutage: { metric: a, as: error } }
