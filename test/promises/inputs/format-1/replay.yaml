manifests: [../k8s/hpa.yaml, ../k8s/deployment.yaml]
metrics:
  depth:
    replay:
      - {
          file: ../european.csv,
          sum: true,
          timezone: Europe/Berlin,
          dateOrder: dmy,
          decimal: ",",
          gaps: zero,
          from: 1m,
          to: 14m,
        }
      - { file: ../minutes.csv, timeUnit: min, repeat: true }
duration: 12m
