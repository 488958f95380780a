# Room for a fifth more pods than the Deployment has, at least 2, and at most 20 CPUs of them.
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata:
  name: web
spec:
  scalableRef: {apiGroup: apps, kind: Deployment, name: web}
  percentage: 20
  replicas: 2
  limits: {cpu: "20"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: example.com/web:1
          resources:
            requests: {cpu: 500m, memory: 512Mi}
