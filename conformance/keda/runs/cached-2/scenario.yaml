name: cached-2
description: useCachedMetrics.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          73s: 9,
          148s: 5,
          223s: 0,
          373s: 61,
          448s: 0,
          553s: 40,
          583s: 0,
          718s: 10,
          808s: 35,
          898s: 0,
          1018s: 33,
          1108s: 7,
          1138s: 88
        }
events:
  - { at: 388, for: 45, metricOutage: { metric: a, as: error } }
  - { at: 793, for: 120, metricOutage: { metric: a, as: error } }
