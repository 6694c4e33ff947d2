description: |
  SQS workers scale on visible messages, through the CloudWatch adapter. The count falls as jobs start, so the HPA
  deletes pods in the middle of them. cluster-autoscaler then finds the nodes underused and evicts more busy pods.
  Beside this file are three fixes that only appear to work, and two that do: sqs-lost-jobs-mended.yaml, and
  sqs-lost-jobs-scaled-job.yaml.
  After a public bug report. The HPA's values and the symptom were reported; the load, the job lengths, the nodes and
  the timings are ours.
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
