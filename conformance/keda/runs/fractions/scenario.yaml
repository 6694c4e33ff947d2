name: fractions
description: Values and targets below 1.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 0, 73s: 0.0004, 193s: 0.15, 283s: 0.35, 403s: 0.2999, 493s: 0.1, 583s: 0.0009, 793s: 0, 973s: 0.55, 1093s: 0.151 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
