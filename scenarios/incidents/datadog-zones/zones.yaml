apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: gateway-a
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: gateway-a
  minReplicas: 1
  maxReplicas: 5
  metrics:
    - type: External
      external:
        metricName: nginx.net.request_per_s
        metricSelector:
          matchLabels:
            service: gateway
        targetAverageValue: 0.001
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway-a
spec:
  selector:
    matchLabels:
      app: gateway-a
  template:
    metadata:
      labels:
        app: gateway-a
    spec:
      terminationGracePeriodSeconds: 30
      nodeSelector:
        topology.kubernetes.io/zone: eu-west-1a
      containers:
        - name: app
          image: registry.example.com/gateway:1.0.0
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: gateway-b
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: gateway-b
  minReplicas: 1
  maxReplicas: 5
  metrics:
    - type: External
      external:
        metricName: nginx.net.request_per_s
        metricSelector:
          matchLabels:
            service: gateway
        targetAverageValue: 0.001
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway-b
spec:
  selector:
    matchLabels:
      app: gateway-b
  template:
    metadata:
      labels:
        app: gateway-b
    spec:
      terminationGracePeriodSeconds: 30
      nodeSelector:
        topology.kubernetes.io/zone: eu-west-1b
      containers:
        - name: app
          image: registry.example.com/gateway:1.0.0
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: gateway-c
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: gateway-c
  minReplicas: 1
  maxReplicas: 5
  metrics:
    - type: External
      external:
        metricName: nginx.net.request_per_s
        metricSelector:
          matchLabels:
            service: gateway
        targetAverageValue: 0.001
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway-c
spec:
  selector:
    matchLabels:
      app: gateway-c
  template:
    metadata:
      labels:
        app: gateway-c
    spec:
      terminationGracePeriodSeconds: 30
      nodeSelector:
        topology.kubernetes.io/zone: eu-west-1c
      containers:
        - name: app
          image: registry.example.com/gateway:1.0.0
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
