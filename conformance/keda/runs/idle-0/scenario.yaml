name: idle-0
description: idleReplicaCount 0 below a minimum of 3.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          58s: 26,
          103s: 53,
          148s: 82,
          178s: 0,
          358s: 7,
          388s: 81,
          448s: 35,
          553s: 0,
          643s: 68,
          718s: 90,
          808s: 0,
          943s: 64,
          988s: 8,
          1093s: 38,
          1123s: 0
        }
