name: job-minimum-equals-maximum
description: A minimum equal to the maximum.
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
          28s: 10,
          133s: 5,
          163s: 3,
          238s: 0,
          388s: 9,
          433s: 0,
          553s: 11,
          598s: 7,
          703s: 2,
          808s: 0,
          973s: 6,
          1033s: 10,
          1123s: 0
        }
