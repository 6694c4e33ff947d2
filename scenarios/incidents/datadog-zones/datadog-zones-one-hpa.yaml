description: |
  Another fix for datadog-zones.yaml, which works with the old agent: a single HPA, so that no other has the same query.
  The names and the timings are made up.
manifests: [one-hpa.yaml]
duration: 15m
metrics:
  nginx.net.request_per_s:
    replay: [{ constant: 0.115 }]
    via: { preset: datadog, agentVersion: "1.8.0" }
expect:
  - { from: 1m, always: desired == 5 }
  - syncs.metricFailed == 0
