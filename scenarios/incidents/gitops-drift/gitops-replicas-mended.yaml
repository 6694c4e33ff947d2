description: |
  The fix for gitops-replicas.yaml: the Deployment in Git has no `replicas`, so a reconcile does not change the count.
  If you use client-side apply, first take the field out of the last-applied annotation. Otherwise, removing it drops
  the count to 1 once. The timings are made up.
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
