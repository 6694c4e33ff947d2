name: idle-1
description: idleReplicaCount 1, which the HPA's minimum fights.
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
          0s: 45,
          28s: 96,
          103s: 0,
          223s: 94,
          328s: 47,
          373s: 14,
          463s: 0,
          628s: 86,
          658s: 13,
          718s: 65,
          793s: 0,
          973s: 49,
          1048s: 0,
          1168s: 28
        }
