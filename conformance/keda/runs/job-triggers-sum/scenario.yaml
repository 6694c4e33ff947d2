name: job-triggers-sum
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
          58s: 6,
          118s: 0,
          268s: 12,
          343s: 14,
          403s: 11,
          478s: 0,
          598s: 13,
          628s: 0,
          793s: 3,
          823s: 0,
          913s: 11,
          973s: 14,
          1078s: 0
        }
  b:
    replay:
      points:
        {
          0s: 0,
          28s: 21,
          58s: 36,
          133s: 0,
          268s: 14,
          313s: 0,
          403s: 15,
          448s: 21,
          478s: 0,
          553s: 7,
          658s: 0,
          748s: 15,
          853s: 29,
          913s: 0,
          1063s: 32,
          1123s: 0,
          1183s: 32
        }
