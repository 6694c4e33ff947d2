name: minimum-2
description: A minimum of 2, and another tool writes replicas.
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
          73s: 28,
          118s: 61,
          193s: 0,
          328s: 89,
          388s: 0,
          508s: 11,
          583s: 60,
          613s: 0,
          748s: 51,
          838s: 53,
          943s: 0,
          1093s: 74,
          1198s: 33
        }
events:
  - { at: 310, setReplicas: 0 }
  - { at: 625, setReplicas: 14 }
  - { at: 910, setReplicas: 1 }
