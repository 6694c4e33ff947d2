# The upgrade, as its chart rendered it. `hpa-sim lint hpa.yaml statefulset-upgraded.yaml` finds the fault.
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
          image: registry.example.com/broker:2.0.0
          ports:
            - name: api
              containerPort: 0
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
