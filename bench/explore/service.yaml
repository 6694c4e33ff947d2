# A service that scales on CPU, under a wave.
manifests:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: { name: service }
    spec:
      scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: service }
      minReplicas: 8
      maxReplicas: 60
      metrics:
        - type: Resource
          resource: { name: cpu, target: { type: Utilization, averageUtilization: 40 } }
duration: 1h
initialReplicas: 16
pods: { startup: 60s, requests: { cpu: "1" } }
load:
  - sine: { mean: 6, amplitude: 4, period: 30m }
service: { balancing: leastBusy, timeout: 60s }
work: { time: { lognormal: { mean: 3s, cv: 0.5 } }, concurrency: 2, cpu: 500m }
expect: [wait.p99 <= 2s]
