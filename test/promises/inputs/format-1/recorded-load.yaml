manifests: [../k8s/hpa.yaml, ../k8s/deployment.yaml]
arrivals: even
load:
  - { file: ../recorded.csv, series: total, unit: counter }
  - { file: ../recorded.csv, series: deleted, unit: /min, scale: 0.1 }
  - { file: ../arrivals.csv, unit: events }
work: { time: { file: ../times.csv, series: seconds } }
metrics: { depth: { measure: arrivalRate, scale: 10 } }
