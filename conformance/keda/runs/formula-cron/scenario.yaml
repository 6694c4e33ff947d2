name: formula-cron
description: A cron trigger in a formula.
manifests:
  - manifests.yaml
duration: 1200
start: 2027-01-02T11:14:59.559Z
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          73s: 45,
          118s: 25,
          193s: 23,
          223s: 0,
          388s: 66,
          493s: 49,
          583s: 50,
          658s: 0,
          868s: 12,
          913s: 0,
          1123s: 57,
          1198s: 0
        }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
