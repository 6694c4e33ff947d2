description: |
  Each of three zones has its own HPA, and all ask Datadog the same query. A Cluster Agent before 1.9 lets them
  invalidate each other: all report FailedGetExternalMetric and stay at 1, though the metric is far above its target.
  After a public bug report. The HPA's values and the symptom were reported; the names and the timings are ours.
manifests: [zones.yaml]
targets: [gateway-a, gateway-b, gateway-c]
duration: 15m
metrics:
  nginx.net.request_per_s:
    replay: [{ constant: 0.115 }]
    via: { preset: datadog, agentVersion: "1.8.0" }
expect:
  - { always: desired == 1 }
  - syncs.metricFailed == 180
