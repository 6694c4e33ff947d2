description: |
  A made-up variant of gitops-drift.yaml, in which the Deployment in Git still says `replicas: 1`. Each reconcile
  deletes a pod. The HPA restores the count at its next sync, but the new pod then has to start.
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
  # There are 11 reconciles in the hour, and each costs one pod.
  - pods.started == 11
  - { from: 5m15s, to: 5m30s, always: ready == 1 }
