description: |
  SQS workers scale on visible messages, through the CloudWatch adapter. The count falls as jobs start, so the HPA
  deletes pods in the middle of their jobs. cluster-autoscaler then finds the nodes underused and evicts more busy pods.
  The expectations check that this fault appears. This folder has three changes that only look like fixes, and two
  that work: sqs-lost-jobs-mended.yaml and sqs-lost-jobs-scaled-job.yaml.
  The HPA's values and the symptom come from a public bug report. The load, the job lengths, the nodes and the timings
  are made up.
manifests: [hpa.yaml, deployment.yaml]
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
metrics:
  renders-visible: { measure: visible }
expect:
  - work.interrupted >= 500
  - pods.killed >= 90
