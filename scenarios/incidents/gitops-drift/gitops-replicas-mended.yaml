description: |
  The mend for gitops-replicas.yaml: the Deployment in Git has no `replicas`, so a reconcile leaves the count alone.
  With a client-side apply, first take the field out of the last-applied annotation, or its removal drops the count
  to 1 once. The timings are ours.
manifests: [hpa.yaml, deployment.yaml]
duration: 1h
initialReplicas: 2
metrics:
  datadogmetric@shop:mailer-backlog:
    replay: [{ constant: 5 }]
events:
  - { at: 5m5s, every: 5m, apply: [hpa.yaml, deployment.yaml] }
expect:
  - replicas.changes == 0
  - pods.started == 0
