name: behavior-2
description: Scaling policies, with a minimum of 0.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 0, 88s: 10, 193s: 108, 313s: 0, 403s: 92, 523s: 32, 613s: 121, 718s: 0, 853s: 69, 928s: 83, 1048s: 0, 1153s: 63 }
