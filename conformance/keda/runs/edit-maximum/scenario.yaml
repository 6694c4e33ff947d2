name: edit-maximum
description: Edits of the maximum.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 46, 193s: 95, 283s: 15, 463s: 0, 733s: 68, 943s: 0, 1123s: 30 }
events:
  - { at: 100, setPolicy: { maxReplicas: 3 } }
  - { at: 220, setPolicy: { maxReplicas: 7 } }
  - { at: 790, setPolicy: { maxReplicas: 2 } }
  - { at: 880, setPolicy: { maxReplicas: 20 } }
