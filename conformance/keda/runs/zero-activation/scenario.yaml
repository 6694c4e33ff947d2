name: zero-activation
description: An activation value above the target, and values at and below it.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 12, pending: 12, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 12,
          73s: 24,
          103s: 3,
          253s: 33,
          298s: 20,
          403s: 55,
          508s: 44,
          613s: 20,
          748s: 28,
          778s: 20,
          898s: 33,
          973s: 50,
          1003s: 20,
          1153s: 31
        }
