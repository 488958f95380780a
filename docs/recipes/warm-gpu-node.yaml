# One empty GPU node, whatever its size. When a pod lands on it, another is bought.
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata:
  name: gpu
  annotations:
    headroom.sh/unit: nodes
spec:
  podTemplateRef: {name: gpu}
  replicas: 1
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: gpu
template:
  spec:
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
    containers:
      - name: model
        image: example.com/model:1
        resources:
          limits: {nvidia.com/gpu: "1"}
