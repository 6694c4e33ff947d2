manifests: [../k8s/hpa.yaml, ../k8s/other.yaml]
targets:
  - app
  - name: other
    initialReplicas: 4
    pods: { startup: 5s, onSigterm: release }
    work: { concurrency: 1 }
    metrics: { depth: { measure: inFlight } }
duration: 15m
load: 2/s
work: { time: { p50: 3s, p99: 15s }, concurrency: 2 }
metrics: { depth: { measure: backlog } }
