name: formula-divide
description: A division by zero, and zero by zero.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 40, 613s: 0, 853s: 60 }
  b:
    replay:
      points: { 0s: 2, 193s: 0, 433s: 1, 613s: 0, 853s: 3, 1033s: 0 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
