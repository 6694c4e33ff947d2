name: job-cron
description: A cron trigger.
manifests:
  - manifests.yaml
duration: 1200
start: 2027-01-02T11:15:04.735Z
cluster: { version: "1.34", phases: aligned }
pods: { startup: 11, pending: 6, onSigterm: exit }
work: { time: 70 }
