name: zero-2-apart
description: To and from zero.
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
          28s: 52,
          103s: 91,
          178s: 27,
          238s: 0,
          373s: 19,
          478s: 90,
          553s: 75,
          598s: 0,
          778s: 77,
          868s: 0,
          1078s: 67,
          1168s: 38
        }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 9 } }
