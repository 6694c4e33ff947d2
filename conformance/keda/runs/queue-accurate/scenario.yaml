name: queue-accurate
description: Jobs drain a queue, with the accurate strategy.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 21, pending: 16, onSigterm: exit }
engine: exact
load:
  - { burst: { at: 28, count: 10 } }
  - { burst: { at: 253, count: 12 } }
  - { burst: { at: 358, count: 11 } }
  - { burst: { at: 508, count: 5 } }
  - { burst: { at: 613, count: 3 } }
  - { burst: { at: 763, count: 8 } }
  - { burst: { at: 883, count: 4 } }
  - { burst: { at: 1003, count: 1 } }
  - { burst: { at: 1108, count: 1 } }
queue: { visibilityTimeout: none }
work: { time: 95, jobTakes: once, jobWait: 0 }
metrics:
  a: { measure: visible, via: direct }
