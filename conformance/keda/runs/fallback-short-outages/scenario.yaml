name: fallback-short-outages
description: Outages of rising length, with short gaps.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 20 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 73, for: 30, metricOutage: { metric: a, as: error } }
  - { at: 118, for: 45, metricOutage: { metric: a, as: error } }
  - { at: 178, for: 45, metricOutage: { metric: a, as: error } }
  - { at: 238, for: 60, metricOutage: { metric: a, as: error } }
  - { at: 313, for: 75, metricOutage: { metric: a, as: error } }
  - { at: 403, for: 30, metricOutage: { metric: a, as: error } }
  - { at: 448, for: 120, metricOutage: { metric: a, as: error } }
  - { at: 583, for: 30, metricOutage: { metric: a, as: error } }
  - { at: 628, for: 45, metricOutage: { metric: a, as: error } }
  - { at: 733, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 928, for: 30, metricOutage: { metric: a, as: error } }
  - { at: 973, for: 45, metricOutage: { metric: a, as: error } }
