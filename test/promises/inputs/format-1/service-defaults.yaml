manifests: [../k8s/cpu.yaml, ../k8s/deployment.yaml]
duration: 10m
load: 5/s
service: {}
work: { time: { exponential: { mean: 1s } }, concurrency: 4, cpu: 500m }
