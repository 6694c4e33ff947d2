name: cached-outage
description: useCachedMetrics, and outages that each cover one poll.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 20, 223s: 80, 568s: 30, 943s: 110 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
  - { at: 238, for: 30, metricOutage: { metric: a, as: error } }
  - { at: 598, for: 30, metricOutage: { metric: a, as: error } }
  - { at: 958, for: 60, metricOutage: { metric: a, as: error } }
