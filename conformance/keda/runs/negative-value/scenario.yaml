name: negative-value
description: A trigger's own value is negative, with metricType Value.
manifests:
  - manifests.yaml
duration: 240
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 10, 58s: -1, 163s: 10 }
