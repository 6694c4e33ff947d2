manifests: [../k8s/scaled-object.yaml, ../k8s/deployment.yaml]
duration: 15m
load: [{ burst: { at: 3m10s, count: 30 } }]
work: { time: 20s }
metrics: { own: { measure: oldestAge, target: 60, activation: 5 } }
