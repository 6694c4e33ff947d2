description: |
  Our extension of gitops-drift.yaml, which was not reported: the Deployment in Git still says `replicas: 1`.
  Each reconcile cuts the fleet. The HPA restores the count at its next sync, but the new pod has to start.
manifests: [hpa.yaml, deployment-with-replicas.yaml]
duration: 1h
initialReplicas: 2
metrics:
  datadogmetric@shop:mailer-backlog:
    replay: [{ constant: 5 }]
events:
  - { at: 5m5s, every: 5m, apply: [hpa.yaml, deployment-with-replicas.yaml] }
expect:
  - replicas.min == 1
  - pods.started == 11
  - { from: 5m15s, to: 5m30s, always: ready == 1 }
