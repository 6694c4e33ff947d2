name: formula-choice-apart
description: A choice, and functions.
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
          0s: 0,
          73s: 15,
          103s: 40,
          178s: 0,
          328s: 49,
          433s: 49,
          538s: 40,
          643s: 0,
          793s: 19,
          883s: 10,
          958s: 32,
          1033s: 0,
          1183s: 31
        }
  b:
    replay:
      points: { 0s: 0, 88s: 22, 163s: 34, 253s: 14, 328s: 0, 448s: 14, 553s: 15, 643s: 32, 733s: 0, 958s: 39, 1048s: 21, 1108s: 0 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 14 } }
