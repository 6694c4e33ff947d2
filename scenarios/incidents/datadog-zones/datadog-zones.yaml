description: |
  Each of three zones has its own HPA, and all three send Datadog the same query. With a Cluster Agent before 1.9, they
  invalidate each other's metric. All report FailedGetExternalMetric and stay at 1, although the metric is far above
  its target.
  The HPA's values and the symptom come from a public bug report. The names and the timings are made up.
manifests: [zones.yaml]
targets: [gateway-a, gateway-b, gateway-c]
duration: 15m
metrics:
  nginx.net.request_per_s:
    replay: [{ constant: 0.115 }]
    via: { preset: datadog, agentVersion: "1.8.0" }
expect:
  - { always: desired == 1 }
  # Every sync fails: 3 HPAs x 4 syncs a minute x 15 minutes.
  - syncs.metricFailed == 180
