manifests: [../k8s/hpa.yaml, ../k8s/deployment.yaml]
duration: 15m
load: 2/s
work: { time: { p50: 3s, p99: 15s }, concurrency: 2 }
queue: { partitions: 4 }
metrics: { depth: { measure: visible, via: prometheus } }
