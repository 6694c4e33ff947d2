name: cron-and-metric-apart
description: Two cron triggers and a metric.
manifests:
  - manifests.yaml
duration: 1200
start: 2027-01-02T11:14:52.968Z
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
metrics:
  a:
    replay:
      points: { 0s: 0, 58s: 18, 148s: 0, 418s: 92, 523s: 13, 598s: 51, 658s: 0, 988s: 16, 1078s: 19, 1123s: 0 }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 12 } }
