apiVersion: apps/v1
kind: Deployment
metadata:
  name: transcoder
spec:
  selector:
    matchLabels:
      app: transcoder
  template:
    metadata:
      labels:
        app: transcoder
    spec:
      terminationGracePeriodSeconds: 840
      containers:
        - name: worker
          image: registry.example.com/transcoder:1.0.0
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
            limits:
              memory: 2Gi
