version: 1
name: queue
description: A queue with every setting, and a load of every shape.
manifests: [../k8s/hpa.yaml, ../k8s/deployment.yaml]
cluster:
  version: "1.33"
  syncPeriod: 30s
  syncPhase: 3s
  tolerance: 5%
  downscaleStabilization: 1m
  featureGates: { HPAScaleToZero: true }
start: 2026-03-02 09:00
timezone: Europe/Berlin
duration: 15m
seed: 5
initialReplicas: 3
pods:
  startup: { uniform: { min: 10s, max: 20s } }
  pending: 4s
  gracePeriod: 6s
  preStop: 1s
  onSigterm: drain
  shutdown: 1s
  deletionCost: busy
arrivals: poisson
loadScale: 1.2
load:
  - { constant: 30/min, noise: { cv: 0.2, every: 30s } }
  - step: { at: 1m, value: 0.2 }
  - ramp: { at: 2m, for: 2m, from: 0, to: 0.3 }
  - { spike: { at: 1m, for: 20s, value: 2 }, repeat: 8m }
  - { sine: { mean: 0.3, amplitude: 0.2, period: 5m }, shift: 1m, scale: 0.5 }
  - points: { 0s: 0.1, 6m: 0 }
  - burst: { at: 4m, count: 150 }
queue:
  visibilityTimeout: 12s
  heartbeat: 10s
  maxReceiveCount: 2
  deadLetterOn: timeout
  retention: 1m
  backlog: 10
  batch: 2
  prefetch: 1
  receiveLatency: 50ms
  requeueOnDisconnect: false
work: { time: { lognormal: { mean: 5s, cv: 1 } }, concurrency: 2, ceiling: 3/s }
metrics:
  depth:
    measure: backlog
    scale: 1.1
    via:
      preset: datadog
      period: 20s
      sampleEvery: 10s
      window: 40s
      statistic: maximum
      delay: 5s
      refresh: 10s
      rounding: whole
      maxAge: 3m
      missing: last
      agentVersion: "1.9"
events:
  - { at: 10m, setReplicas: 3 }
price: { podHour: 0.1, vcpuHour: 0.04, gibHour: 0.005 }
expect:
  - wait.p99 <= 5m
  - { from: 1m, to: 10m, always: desired <= 4, target: app }
  - { by: 10m, reach: ready >= 4 }
passShare: 50%
lint: { ignore: [replicas-set] }
