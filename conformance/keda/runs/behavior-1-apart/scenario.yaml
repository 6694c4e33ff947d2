name: behavior-1-apart
description: Scaling policies, with a minimum of 0.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          58s: 122,
          163s: 49,
          238s: 58,
          358s: 0,
          478s: 58,
          538s: 105,
          658s: 127,
          778s: 0,
          913s: 105,
          1003s: 0,
          1093s: 14,
          1198s: 0
        }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 16 } }
