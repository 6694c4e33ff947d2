name: fallback-edits
description: An edit and a pause during an outage.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 22 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 103, for: 270, metricOutage: { metric: a, as: error } }
  - { at: 160, setPolicy: { maxReplicas: 11 } }
  - { at: 613, for: 405, metricOutage: { metric: a, as: error } }
  - { at: 790, apply: edit-790.yaml }
  - { at: 850, apply: edit-850.yaml }
