name: formula-divide-minimum
description: A division by zero, with a minimum of 1.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 14, 73s: 10, 613s: 0, 853s: 21, 913s: 15 }
  b:
    replay:
      points: { 0s: 2, 193s: 0, 433s: 1, 478s: 2, 613s: 0, 853s: 3, 1033s: 0 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
