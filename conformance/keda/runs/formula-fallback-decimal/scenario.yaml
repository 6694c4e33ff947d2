name: formula-fallback-decimal
description: A target with a decimal point, and a fallback.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned, syncPhase: 15 }
pods: { startup: 7, pending: 7, onSigterm: exit }
metrics:
  a:
    replay:
      points:
        {
          0s: 49,
          28s: 59,
          118s: 51,
          208s: 0,
          388s: 20,
          448s: 14,
          523s: 36,
          613s: 0,
          763s: 7,
          823s: 38,
          883s: 0,
          1018s: 41,
          1063s: 29,
          1093s: 0
        }
  b:
    replay:
      points:
        {
          0s: 0,
          73s: 20,
          103s: 25,
          133s: 0,
          328s: 30,
          403s: 0,
          598s: 27,
          628s: 35,
          688s: 10,
          718s: 0,
          928s: 19,
          1018s: 22,
          1048s: 32,
          1123s: 0
        }
events:
  - { at: 133, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 493, for: 180, metricOutage: { metric: b, as: error } }
  - { at: 853, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 898, for: 135, metricOutage: { metric: b, as: error } }
