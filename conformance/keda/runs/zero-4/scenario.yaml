name: zero-4
description: To and from zero.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 0, 28s: 61, 73s: 93, 103s: 0, 463s: 58, 523s: 92, 598s: 38, 688s: 0, 1033s: 36, 1078s: 0 }
