description: |
  Another mend for datadog-zones.yaml, on the old agent: one HPA, whose query nothing else shares.
  The names and the timings are ours.
manifests: [one-hpa.yaml]
duration: 15m
metrics:
  nginx.net.request_per_s:
    replay: [{ constant: 0.115 }]
    via: { preset: datadog, agentVersion: "1.8.0" }
expect:
  - { from: 1m, always: desired == 5 }
  - syncs.metricFailed == 0
