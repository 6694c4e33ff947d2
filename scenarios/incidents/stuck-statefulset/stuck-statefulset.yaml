description: |
  An upgrade renders a container port of 0, so the API server refuses the new pods. The StatefulSet has already deleted
  its third pod, and stops there: the HPA reports 3 replicas while 2 run. When those two restart, no ready pod has a CPU
  sample. The HPA then reports FailedGetResourceMetric, which hides the real cause.
  The range of 3 to 6 and the symptoms come from a public bug report. The load, the CPU target, the restart and the
  timings are made up.
manifests: [hpa.yaml, statefulset.yaml]
duration: 40m
pods: { startup: 30s, onSigterm: drain }
load: [{ constant: 20 }]
service: { queueLimit: 50, timeout: 10s, routingLag: 0s }
work: { time: 100ms, concurrency: 8, cpu: 500m, idleCpu: 50m }
events:
  - { at: 5m, rollout: { badSpec: true } }
  - { at: 25m, for: 1m, crash: 100% }
expect:
  - { always: desired == 3 }
  - { from: 6m, to: 24m, always: ready == 2 }
  - { from: 6m, always: ready <= 2 }
  - syncs.metricFailed > 0
