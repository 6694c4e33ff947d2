name: queue-standby
description: Two standby Jobs wait for a message.
manifests:
  - manifests.yaml
duration: 1200
cluster: { version: "1.34", phases: aligned }
pods: { startup: 11, pending: 6, onSigterm: exit }
engine: exact
load:
  - { burst: { at: 28, count: 6 } }
  - { burst: { at: 253, count: 6 } }
  - { burst: { at: 343, count: 6 } }
  - { burst: { at: 493, count: 8 } }
  - { burst: { at: 733, count: 8 } }
  - { burst: { at: 883, count: 6 } }
  - { burst: { at: 1078, count: 5 } }
queue: { visibilityTimeout: none }
work: { time: 95, jobTakes: once, jobWait: forever }
metrics:
  a: { measure: backlog, via: direct }
