# Two weeks of a service that scales on CPU, at about 540 requests a second, as recorded in steps of 30 minutes.
manifests:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: { name: shop }
    spec:
      template:
        spec:
          containers:
            - name: app
              resources: { requests: { cpu: "1", memory: 1Gi }, limits: { cpu: "2", memory: 1Gi } }
              readinessProbe: { httpGet: { port: 8080 } }
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: { name: shop }
    spec:
      scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: shop }
      minReplicas: 3
      maxReplicas: 2000
      metrics:
        - type: Resource
          resource: { name: cpu, target: { type: Utilization, averageUtilization: 60 } }
duration: 14d
initialReplicas: 17
pods: { startup: 60s }
load:
  - points:
      {
        0: 350,
        1800: 308,
        3600: 271,
        5400: 238,
        7200: 210,
        9000: 188,
        10800: 172,
        12600: 163,
        14400: 160,
        16200: 163,
        18000: 172,
        19800: 188,
        21600: 210,
        23400: 238,
        25200: 271,
        27000: 308,
        28800: 350,
        30600: 394,
        32400: 441,
        34200: 490,
        36000: 540,
        37800: 589,
        39600: 638,
        41400: 685,
        43200: 729,
        45000: 771,
        46800: 808,
        48600: 841,
        50400: 869,
        52200: 891,
        54000: 907,
        55800: 916,
        57600: 920,
        59400: 916,
        61200: 907,
        63000: 891,
        64800: 869,
        66600: 841,
        68400: 808,
        70200: 771,
        72000: 730,
        73800: 685,
        75600: 638,
        77400: 589,
        79200: 540,
        81000: 490,
        82800: 441,
        84600: 394,
      }
    repeat: 24h
    noise: { cv: 0.05, every: 30m }
service: { timeout: 5s }
work: { time: { p50: 60ms, p99: 400ms }, cpu: 200m, concurrency: 32 }
