manifests: [../k8s/cpu.yaml, ../k8s/deployment.yaml]
cluster: { cpuInitializationPeriod: 1m, initialReadinessDelay: 10s, downscaleStabilization: 1m }
duration: 10m
pods: { startup: 10s, onSigterm: ignore, requests: { cpu: 500m, memory: 256Mi }, limits: { cpu: 1 } }
load: { points: { 0s: 2, 2m: 12, 6m: 3 } }
service: { balancing: leastBusy, queueLimit: 3, timeout: 3s, routingLag: 40s }
work:
  time: { exponential: { mean: 1s } }
  concurrency: 4
  cpu: 200m
  memory: 20Mi
  idleCpu: 20m
  idleMemory: 50Mi
  startupSpike: { cpu: 300m, for: 20s }
  container: app
  sidecars: { proxy: { cpu: 10m, memory: 10Mi, requests: { cpu: 100m, memory: 64Mi } } }
