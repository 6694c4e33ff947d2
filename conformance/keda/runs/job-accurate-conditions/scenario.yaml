name: job-accurate-conditions
description: The accurate strategy with pendingPodConditions.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 36, pending: 6, onSigterm: exit }
work: { time: 50 }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          58s: 13,
          163s: 0,
          328s: 5,
          433s: 0,
          553s: 20,
          583s: 11,
          643s: 0,
          823s: 22,
          853s: 2,
          913s: 5,
          1018s: 0,
          1153s: 22,
          1183s: 22
        }
