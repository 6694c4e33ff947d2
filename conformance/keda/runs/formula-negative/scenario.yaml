name: formula-negative
description: A formula with a negative result.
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
          0s: 35,
          43s: 33,
          118s: 12,
          223s: 11,
          268s: 48,
          358s: 51,
          388s: 11,
          433s: 19,
          463s: 69,
          553s: 11,
          658s: 68,
          718s: 36,
          793s: 48,
          883s: 21,
          913s: 36,
          1018s: 53,
          1093s: 26,
          1198s: 57
        }
  b:
    replay:
      points:
        {
          0s: 26,
          88s: 62,
          148s: 5,
          238s: 52,
          298s: 56,
          328s: 62,
          388s: 59,
          433s: 26,
          478s: 27,
          508s: 63,
          598s: 27,
          688s: 68,
          763s: 65,
          868s: 35,
          913s: 59,
          943s: 30,
          973s: 5,
          1003s: 26,
          1048s: 39,
          1138s: 68,
          1183s: 38
        }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
