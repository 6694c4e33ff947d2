name: cron-tolerance
description: A cron count within the HPA's tolerance of another.
manifests:
  - manifests.yaml
duration: 1200
start: 2027-01-02T11:15:01.910Z
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
events:
  - { at: 9.5, setPolicy: { maxReplicas: 14 } }
