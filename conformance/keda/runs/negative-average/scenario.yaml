name: negative-average
description: A trigger's own value is negative, with metricType AverageValue.
manifests:
  - manifests.yaml
duration: 240
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 12, pending: 12, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 20, 58s: -1, 163s: 20 }
