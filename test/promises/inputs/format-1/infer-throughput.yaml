manifests: [../k8s/hpa.yaml, ../k8s/deployment.yaml]
load:
  - infer:
      backlog: { file: ../recorded.csv, series: waiting }
      replicas: { file: ../recorded.csv, series: replicas }
      throughput: 20/min
work: { time: 3s }
metrics: { depth: { measure: backlog } }
