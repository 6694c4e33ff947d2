description: |
  KEDA starts a worker from zero for a batch of reports, and later for a single report. Each time, it returns to zero.
  The trigger counts messages in flight, so the cooldown starts only when the last job is done.
  The first message waits for KEDA's next poll and then for a pod to start. The scenario needs no `metrics`, because
  the trigger reads the simulated queue.
manifests: [scaled-object.yaml, deployment.yaml]
duration: 90m
pods: { startup: 40s, onSigterm: drain }
load:
  - burst: { at: 5m10s, count: 30 }
  - burst: { at: 55m10s, count: 1 }
queue: { visibilityTimeout: 2m, heartbeat: 1m }
work:
  time: { uniform: { min: 6m, max: 10m } }
  concurrency: 2
expect:
  - work.completed == 31
  - work.interrupted == 0
  - wait.max <= 3m
  - { to: 5m, always: desired == 0 }
  - { from: 30m, to: 55m, always: desired == 0 }
  - replicas.final == 0
