name: zero-initial-cooldown
description: initialCooldownPeriod, with no trigger active at first.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 0, 508s: 28, 718s: 0, 1018s: 8 }
