name: fallback-cached-fast
description: useCachedMetrics and fallback, with a short polling interval.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 8, 613s: 0 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 20 } }
  - { at: 103, for: 360, metricOutage: { metric: a, as: error } }
  - { at: 733, for: 360, metricOutage: { metric: a, as: error } }
