apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata:
  name: renderer
spec:
  maxUnavailable: 0
  selector:
    matchLabels:
      app: renderer
