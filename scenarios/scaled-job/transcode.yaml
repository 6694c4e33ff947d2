description: |
  A ScaledJob starts one Job for each video. The strategy `accurate` suits a trigger that counts only waiting messages.
  Someone raises the maximum after an hour. With `rollout.strategy: gradual`, the running Jobs finish. Without it, KEDA
  would delete them all.
manifests: [scaled-job.yaml]
duration: 3h
pods: { startup: 25s, pending: 20s, onSigterm: drain }
load:
  - constant: 2/min
  - burst: { at: 50m, count: 30 }
queue: { visibilityTimeout: 2m, heartbeat: 1m }
work:
  time: { uniform: { min: 4m, max: 12m } }
  concurrency: 1
  jobTakes: once
events:
  - { at: 1h, setPolicy: { maxReplicas: 80 } }
expect:
  - work.interrupted == 0
  - wait.p99 <= 4m
  - replicas.max <= 80
