name: formula-fallback-nil
description: A failed trigger enters the formula as nil.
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
          0s: 60,
          43s: 49,
          103s: 29,
          178s: 0,
          358s: 30,
          403s: 48,
          493s: 50,
          568s: 0,
          703s: 7,
          808s: 40,
          868s: 40,
          973s: 0,
          1063s: 40,
          1093s: 13,
          1123s: 10,
          1183s: 0
        }
  b:
    replay:
      points:
        {
          0s: 0,
          88s: 31,
          148s: 0,
          268s: 32,
          298s: 0,
          448s: 15,
          508s: 0,
          658s: 5,
          718s: 14,
          763s: 15,
          823s: 0,
          1048s: 24,
          1138s: 40,
          1198s: 9
        }
events:
  - { at: 133, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 493, for: 180, metricOutage: { metric: b, as: error } }
  - { at: 853, for: 180, metricOutage: { metric: a, as: error } }
  - { at: 898, for: 135, metricOutage: { metric: b, as: error } }
