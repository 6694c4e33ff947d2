name: triggers-3
description: Three triggers.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 0, 58s: 82, 88s: 80, 178s: 28, 253s: 0, 448s: 54, 538s: 67, 598s: 6, 658s: 0, 913s: 14, 1018s: 0 }
  b:
    replay:
      points: { 0s: 0, 73s: 25, 103s: 40, 208s: 0, 448s: 39, 523s: 38, 613s: 33, 643s: 0, 883s: 19, 973s: 36, 1003s: 0 }
  c:
    replay:
      points: { 0s: 0, 28s: 211, 133s: 0, 538s: 10, 583s: 60, 628s: 143, 718s: 0, 1123s: 168, 1198s: 24 }
