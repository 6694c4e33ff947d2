manifests: [k8s/hpa.yaml, k8s/deployment.yaml]
duration: 10m
load: 1/s
work: { time: { exponential: { mean: 4s } }, concurrency: 2 }
metrics: { depth: { measure: backlog } }
price: { podHour: 0.1 }
expect: [wait.p99 <= 60s]
