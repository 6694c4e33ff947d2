name: formula-negative-guarded
description: A difference that max() keeps from being negative.
manifests:
  - manifests.yaml
duration: 240
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 40, 58s: 15, 163s: 40 }
  b:
    replay:
      points: { 0s: 20 }
