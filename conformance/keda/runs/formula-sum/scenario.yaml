name: formula-sum
description: A sum, with an activation target.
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
          58s: 26,
          148s: 44,
          223s: 7,
          283s: 0,
          463s: 36,
          553s: 11,
          628s: 39,
          733s: 0,
          838s: 19,
          943s: 58,
          988s: 0,
          1063s: 39,
          1168s: 0
        }
  b:
    replay:
      points: { 0s: 0, 28s: 8, 103s: 0, 298s: 40, 403s: 10, 463s: 40, 523s: 0, 688s: 38, 793s: 0, 913s: 30, 943s: 0, 1153s: 20 }
