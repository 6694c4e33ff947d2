name: job-triggers-max
description: Two triggers.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 11, pending: 6, onSigterm: exit }
work: { time: 50 }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          43s: 3,
          73s: 4,
          118s: 20,
          193s: 0,
          373s: 22,
          448s: 1,
          553s: 0,
          628s: 8,
          718s: 10,
          823s: 11,
          853s: 0,
          1003s: 22,
          1093s: 0
        }
  b:
    replay:
      points:
        {
          0s: 0,
          43s: 17,
          73s: 28,
          133s: 38,
          163s: 0,
          238s: 33,
          343s: 22,
          448s: 0,
          553s: 26,
          613s: 0,
          703s: 23,
          778s: 23,
          823s: 0,
          898s: 16,
          1003s: 40,
          1108s: 20,
          1138s: 0
        }
