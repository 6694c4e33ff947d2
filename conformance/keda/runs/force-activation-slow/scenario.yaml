name: force-activation-slow
description: force-activation with a long polling interval.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 0 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 70, apply: edit-70.yaml }
  - { at: 430, apply: edit-430.yaml }
