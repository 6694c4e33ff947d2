name: job-triggers-avg
description: Two triggers.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 31, pending: 26, onSigterm: exit }
work: { time: 50 }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          73s: 13,
          133s: 10,
          193s: 0,
          328s: 5,
          373s: 0,
          553s: 7,
          583s: 9,
          643s: 4,
          748s: 0,
          913s: 16,
          973s: 0,
          1093s: 22,
          1138s: 18
        }
  b:
    replay:
      points:
        {
          0s: 0,
          43s: 15,
          88s: 3,
          193s: 27,
          253s: 0,
          358s: 30,
          418s: 0,
          508s: 10,
          598s: 0,
          673s: 29,
          778s: 27,
          853s: 0,
          943s: 8,
          988s: 4,
          1078s: 0,
          1153s: 16
        }
