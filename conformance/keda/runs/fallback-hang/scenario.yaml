name: fallback-hang
description: The source accepts requests and never answers.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 22, 313s: 95, 658s: 0, 1018s: 35 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 103, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 433, for: 150, metricOutage: { metric: a, as: error } }
  - { at: 793, for: 150, metricOutage: { metric: a, as: error } }
