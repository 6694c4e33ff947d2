description: |
  The fix for datadog-zones.yaml: Cluster Agent 1.9. Every zone goes to its maximum, because each HPA sizes its
  Deployment for the total of all zones. The names and the timings are made up.
manifests: [zones.yaml]
targets: [gateway-a, gateway-b, gateway-c]
duration: 15m
lint: { ignore: [datadog-duplicate-query] } # The manifests cannot show the agent's version.
metrics:
  nginx.net.request_per_s:
    replay: [{ constant: 0.115 }]
    via: { preset: datadog, agentVersion: "1.9.0" }
expect:
  - { from: 1m, always: desired == 5 }
  - syncs.metricFailed == 0
