name: fallback-cached-down
description: useCachedMetrics, and a fallback below the current count.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 100 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 103, for: 660, metricOutage: { metric: a, as: error } }
