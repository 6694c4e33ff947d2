name: job-minimum-above-maximum
description: A minimum above the maximum.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 11, pending: 6, onSigterm: exit }
work: { time: 70 }
metrics:
  a:
    replay:
      points: { 0s: 0, 43s: 9, 148s: 0, 358s: 13, 403s: 12, 478s: 12, 538s: 0, 658s: 3, 763s: 0, 913s: 7, 988s: 13, 1063s: 0 }
