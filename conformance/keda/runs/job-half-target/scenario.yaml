name: job-half-target
description: A target below 1.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 11, pending: 6, onSigterm: exit }
work: { time: 70 }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          58s: 5,
          163s: 10,
          268s: 0,
          463s: 3,
          553s: 9,
          613s: 0,
          703s: 13,
          808s: 0,
          988s: 7,
          1063s: 7,
          1108s: 12,
          1198s: 0
        }
