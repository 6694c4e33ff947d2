name: value-2
description: metricType Value.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 37, pending: 37, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 0,
          88s: 71,
          178s: 43,
          253s: 0,
          343s: 87,
          433s: 20,
          508s: 90,
          598s: 0,
          673s: 84,
          733s: 25,
          823s: 0,
          898s: 55,
          958s: 0,
          1078s: 21,
          1138s: 46
        }
