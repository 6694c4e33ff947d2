name: paused-from-start
description: Created with paused-replicas, later with both annotations.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 12, pending: 12, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 90, 253s: 15 }
events:
  - { at: 130, apply: edit-130.yaml }
  - { at: 310, apply: edit-310.yaml }
  - { at: 340, apply: edit-340.yaml }
  - { at: 385, apply: edit-385.yaml }
  - { at: 430, apply: edit-430.yaml }
  - { at: 910, apply: edit-910.yaml }
  - { at: 925, apply: edit-925.yaml }
  - { at: 1030, apply: edit-1030.yaml }
