manifests: [../k8s/cpu.yaml, ../k8s/deployment.yaml]
load:
  - infer:
      cpu: { file: ../recorded.csv, series: cpu }
      replicas: { file: ../recorded.csv, series: replicas }
work: { time: 1s, cpu: 500m, concurrency: 4 }
