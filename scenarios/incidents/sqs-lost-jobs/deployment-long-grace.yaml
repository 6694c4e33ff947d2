apiVersion: apps/v1
kind: Deployment
metadata:
  name: renderer
spec:
  selector:
    matchLabels:
      app: renderer
  template:
    metadata:
      labels:
        app: renderer
    spec:
      terminationGracePeriodSeconds: 1560
      containers:
        - name: app
          image: registry.example.com/renderer:1.0.0
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
