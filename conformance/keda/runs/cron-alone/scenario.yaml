name: cron-alone
description: A cron trigger alone.
manifests:
  - manifests.yaml
duration: 1200
start: 2027-01-02T10:54:19.471Z
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 22, pending: 22, onSigterm: exit }
