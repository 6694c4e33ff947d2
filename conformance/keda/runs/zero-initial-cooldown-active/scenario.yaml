name: zero-initial-cooldown-active
description: A trigger is active inside initialCooldownPeriod.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 12, pending: 12, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 0, 103s: 36, 163s: 0, 418s: 25, 463s: 0, 808s: 70, 913s: 0 }
