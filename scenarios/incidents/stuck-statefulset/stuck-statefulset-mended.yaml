description: |
  The fix for stuck-statefulset.yaml: the upgrade keeps a valid port. The pods are replaced one at a time, and all
  three run again. The load and the timings are made up.
manifests: [hpa.yaml, statefulset.yaml]
duration: 40m
pods: { startup: 30s, onSigterm: drain }
load: [{ constant: 20 }]
service: { queueLimit: 50, timeout: 10s, routingLag: 0s }
work: { time: 100ms, concurrency: 8, cpu: 500m, idleCpu: 50m }
events:
  - { at: 5m, rollout: true }
expect:
  - { always: ready >= 2 }
  - { from: 7m, always: ready == 3 }
  - pods.started == 3
  # When the last old pod goes, the new ones may be too young to have a CPU sample. That can fail one sync.
  - syncs.metricFailed <= 1
