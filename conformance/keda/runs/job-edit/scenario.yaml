name: job-edit
description: Edits and a pause, with the default rollout.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 21, pending: 16, onSigterm: exit }
work: { time: 70 }
metrics:
  a:
    replay:
      points: { 0s: 10, 313s: 20, 613s: 6, 913s: 14 }
events:
  - { at: 160, setPolicy: { maxReplicas: 5 } }
  - { at: 430, apply: edit-430.yaml }
  - { at: 460, apply: edit-460.yaml }
  - { at: 715, apply: edit-715.yaml }
  - { at: 730, apply: edit-730.yaml }
  - { at: 760, apply: edit-760.yaml }
  - { at: 1015, apply: edit-1015.yaml }
