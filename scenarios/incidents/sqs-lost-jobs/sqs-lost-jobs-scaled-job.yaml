description: |
  Another fix for sqs-lost-jobs.yaml: a KEDA ScaledJob in place of the HPA. Each Job takes ten messages and exits when
  they are done, so no scale-down removes a busy pod. It still needs `safe-to-evict: "false"`, or cluster-autoscaler
  evicts busy pods as the nodes empty. The load and the timings are made up.
manifests: [scaled-job.yaml]
cluster:
  nodes: { cpu: 8, memory: 32Gi, max: 200, startup: 3m }
duration: 8h
pods: { startup: 45s, onSigterm: drain }
load:
  - burst: { at: 5m, count: 4000 }
queue: { visibilityTimeout: 30m }
work:
  time: { uniform: { min: 10m, max: 25m } }
  concurrency: 10
  jobTakes: once
expect:
  - work.interrupted == 0
  - pods.killed == 0
  - work.completed == 4000
