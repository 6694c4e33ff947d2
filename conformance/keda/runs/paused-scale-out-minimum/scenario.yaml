name: paused-scale-out-minimum
description: paused-scale-out, and a higher minimum.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 40, 193s: 110, 283s: 15, 463s: 0, 733s: 120, 943s: 0, 1123s: 30 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 130, apply: edit-130.yaml }
  - { at: 220, apply: edit-220.yaml }
  - { at: 340, apply: edit-340.yaml }
  - { at: 610, apply: edit-610.yaml }
  - { at: 850, apply: edit-850.yaml }
