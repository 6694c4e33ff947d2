name: job-custom-no-percentage
description: The custom strategy with no percentage.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 11, pending: 6, onSigterm: exit }
work: { time: 70 }
metrics:
  a:
    replay:
      points: { 0s: 0, 58s: 4, 133s: 4, 193s: 0, 343s: 12, 433s: 0, 538s: 2, 628s: 9, 733s: 0, 853s: 10, 958s: 7, 1063s: 0 }
