apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: broker
spec:
  serviceName: broker
  selector:
    matchLabels:
      app: broker
  template:
    metadata:
      labels:
        app: broker
    spec:
      containers:
        - name: broker
          image: registry.example.com/broker:1.0.0
          ports:
            - name: api
              containerPort: 8080
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
