manifests: [../k8s/hpa.yaml, ../k8s/deployment.yaml]
load:
  - infer:
      visible: { file: ../recorded.csv, series: waiting }
      inFlight: { file: ../recorded.csv, series: inFlight }
      completions: { file: ../recorded.csv, series: deleted, unit: count }
observed:
  replicas: { file: ../recorded.csv, series: replicas }
  backlog: [{ file: ../recorded.csv, series: waiting }, { file: ../recorded.csv, series: inFlight }]
  visible: { file: ../recorded.csv, series: waiting }
metrics: { depth: { measure: backlog } }
