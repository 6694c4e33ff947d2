description: |
  A web service that scales on CPU. It has a sidecar, and uses extra CPU while it starts. Traffic triples, and a new
  version rolls out at the peak. No request fails, because the preStop sleep is longer than the time that the load
  balancer needs to stop sending requests to a pod. To see requests fail, try `--set pods.preStop=0s`.
manifests: [hpa.yaml, deployment.yaml]
duration: 1h
initialReplicas: 4
pods:
  startup: { uniform: { min: 20s, max: 35s } }
  onSigterm: drain
load:
  - constant: 40
  - ramp: { at: 10m, for: 10m, from: 0, to: 80 }
  - ramp: { at: 40m, for: 5m, from: 0, to: -80 }
service: { queueLimit: 50, timeout: 10s, routingLag: 10s }
work:
  time: { p50: 150ms, p99: 800ms }
  concurrency: 16
  cpu: 250m
  idleCpu: 50m
  startupSpike: { cpu: 800m, for: 40s }
  sidecars:
    envoy: { cpu: 40m }
events:
  - { at: 28m, rollout: true }
expect:
  - work.failed == 0
  - latency.p99 <= 1s
  - replicas.max <= 16
  - { from: 25m, to: 40m, always: ready >= 9 }
