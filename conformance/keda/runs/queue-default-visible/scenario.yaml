name: queue-default-visible
description: Jobs drain a queue. The metric counts waiting messages.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 11, pending: 6, onSigterm: exit }
engine: exact
load:
  - { burst: { at: 28, count: 7 } }
  - { burst: { at: 238, count: 7 } }
  - { burst: { at: 328, count: 3 } }
  - { burst: { at: 568, count: 9 } }
  - { burst: { at: 673, count: 11 } }
  - { burst: { at: 853, count: 7 } }
  - { burst: { at: 1018, count: 12 } }
queue: { visibilityTimeout: none }
work: { time: 95, jobTakes: once, jobWait: 0 }
metrics:
  a: { measure: visible, via: direct }
