name: cached-1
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
          28s: 49,
          118s: 32,
          223s: 9,
          328s: 0,
          388s: 81,
          493s: 0,
          643s: 48,
          673s: 15,
          733s: 0,
          808s: 36,
          853s: 28,
          883s: 0,
          1018s: 42,
          1123s: 0,
          1168s: 68
        }
