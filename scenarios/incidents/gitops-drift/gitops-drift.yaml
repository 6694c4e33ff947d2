description: |
  A GitOps tool reports drift in an HPA, and applies it again at every reconcile. That changes nothing. A total of 5
  with a target of 3 a pod stays at 2 replicas, and the controller keeps its history. For drift that does harm, see
  gitops-replicas.yaml.
  The HPA's values and the symptom come from a public bug report. The names and the timings are made up.
manifests: [hpa.yaml, deployment.yaml]
duration: 1h
initialReplicas: 2
metrics:
  datadogmetric@shop:mailer-backlog:
    replay: [{ constant: 5 }]
events:
  - { at: 5m5s, every: 5m, apply: [hpa.yaml] }
expect:
  - replicas.changes == 0
  - { always: ready == 2 }
