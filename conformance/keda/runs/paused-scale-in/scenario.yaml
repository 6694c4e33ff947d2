name: paused-scale-in
description: The annotation paused-scale-in.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 46, 193s: 107, 283s: 15, 463s: 0, 733s: 68, 943s: 0, 1123s: 30 }
events:
  - { at: 130, apply: edit-130.yaml }
  - { at: 400, apply: edit-400.yaml }
  - { at: 820, apply: edit-820.yaml }
  - { at: 1060, apply: edit-1060.yaml }
