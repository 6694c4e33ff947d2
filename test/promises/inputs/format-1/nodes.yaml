manifests: [../k8s/hpa.yaml, ../k8s/deployment.yaml]
duration: 15m
load: 2/s
work: { time: { p50: 3s, p99: 15s }, concurrency: 2 }
cluster:
  nodes:
    cpu: 2
    memory: 8Gi
    maxPods: 10
    min: 1
    max: 5
    initial: 2
    startup: 1m
    autoscaler: cluster-autoscaler
    unneededTime: 1m
    utilizationThreshold: 60%
    delayAfterAdd: 1m
    maxGracePeriod: 20s
metrics: { depth: { measure: backlog } }
events: [{ at: 3m, spotReclaim: { nodes: 1 } }]
price: { nodeHour: 0.2 }
