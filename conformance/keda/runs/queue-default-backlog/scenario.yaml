name: queue-default-backlog
description: Jobs drain a queue. The metric counts messages in flight.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 31, pending: 26, onSigterm: exit }
engine: exact
load:
  - { burst: { at: 28, count: 5 } }
  - { burst: { at: 208, count: 1 } }
  - { burst: { at: 433, count: 9 } }
  - { burst: { at: 583, count: 5 } }
  - { burst: { at: 703, count: 7 } }
  - { burst: { at: 868, count: 12 } }
  - { burst: { at: 1093, count: 11 } }
queue: { visibilityTimeout: none }
work: { time: 70, jobTakes: once, jobWait: 0 }
metrics:
  a: { measure: backlog, via: direct }
