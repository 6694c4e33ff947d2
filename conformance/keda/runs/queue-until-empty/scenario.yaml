name: queue-until-empty
description: Each Job works until the queue is empty.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 31, pending: 26, onSigterm: exit }
engine: exact
load:
  - { burst: { at: 28, count: 11 } }
  - { burst: { at: 268, count: 8 } }
  - { burst: { at: 448, count: 12 } }
  - { burst: { at: 538, count: 2 } }
  - { burst: { at: 688, count: 2 } }
  - { burst: { at: 793, count: 8 } }
  - { burst: { at: 1018, count: 12 } }
queue: { visibilityTimeout: none }
work: { time: 50, jobTakes: untilEmpty, jobWait: 0 }
metrics:
  a: { measure: backlog, via: direct }
