name: paused
description: The annotation paused.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 38, 193s: 94, 283s: 15, 463s: 0, 733s: 56, 943s: 0, 1123s: 30 }
events:
  - { at: 130, apply: edit-130.yaml }
  - { at: 340, apply: edit-340.yaml }
  - { at: 430, apply: edit-430.yaml }
  - { at: 610, apply: edit-610.yaml }
  - { at: 685, apply: edit-685.yaml }
  - { at: 820, apply: edit-820.yaml }
