name: zero-1
description: To and from zero.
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
          88s: 79,
          148s: 0,
          253s: 58,
          343s: 90,
          403s: 52,
          478s: 0,
          688s: 84,
          733s: 0,
          823s: 58,
          853s: 15,
          943s: 0,
          1063s: 19,
          1093s: 49,
          1153s: 0
        }
