manifests: [../k8s/cpu.yaml, ../k8s/deployment.yaml]
metrics:
  cpu:
    replay: { file: ../recorded.csv, series: cpu }
    recordedReplicas: { file: ../recorded.csv, series: replicas }
