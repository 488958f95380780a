# In place of a Deployment of 3 pause pods. Copy its replicas, requests, node
# selector and tolerations, but not its low priority: describe the real pods.
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata:
  name: spare
spec:
  provisioningStrategy: headroom.sh/placeholder-pods
  podTemplateRef: {name: spare}
  replicas: 3
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: spare
template:
  spec:
    containers:
      - name: app
        image: example.com/app:1
        resources:
          requests: {cpu: "1", memory: 2Gi}
