apiVersion: apps/v1
kind: Deployment
metadata:
  name: clicks
spec:
  selector:
    matchLabels: { app: clicks }
  template:
    metadata:
      labels: { app: clicks }
    spec:
      containers:
        - name: worker
          image: registry.example.com/clicks:1.0.0
          resources:
            requests: { cpu: 500m, memory: 512Mi }
