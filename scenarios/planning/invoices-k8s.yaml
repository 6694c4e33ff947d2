apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices
spec:
  selector:
    matchLabels: { app: invoices }
  template:
    metadata:
      labels: { app: invoices }
    spec:
      terminationGracePeriodSeconds: 90
      containers:
        - name: worker
          image: example.com/invoices:1.8
          resources:
            requests: { cpu: 500m, memory: 1Gi }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: invoices
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: invoices }
  minReplicas: 4 # since the outage in March
  maxReplicas: 40
  metrics:
    # Messages waiting plus those being worked on. A pod has four slots.
    - type: External
      external:
        metric: { name: invoices-backlog }
        target:
          type: AverageValue
          averageValue: "2"
