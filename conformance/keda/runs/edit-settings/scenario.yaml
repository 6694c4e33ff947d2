name: edit-settings
description: Edits of the target, the polling interval and the cooldown, and a write at zero.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 12, pending: 12, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 40, 193s: 110, 283s: 15, 463s: 0, 733s: 120, 943s: 0, 1123s: 30 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 100, apply: edit-100.yaml }
  - { at: 310, apply: edit-310.yaml }
  - { at: 550, apply: edit-550.yaml }
  - { at: 625, setReplicas: 4 }
  - { at: 790, apply: edit-790.yaml }
