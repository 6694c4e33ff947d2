name: paused-scale-in-default
description: paused-scale-in with no behavior, and a lower maximum.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 40, 193s: 110, 283s: 15, 463s: 0, 733s: 120, 943s: 0, 1123s: 30 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 16 } }
  - { at: 40, apply: edit-40.yaml }
  - { at: 340, apply: edit-340.yaml }
  - { at: 550, apply: edit-550.yaml }
  - { at: 610, apply: edit-610.yaml }
  - { at: 670, apply: edit-670.yaml }
