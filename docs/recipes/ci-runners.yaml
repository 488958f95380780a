# Room for 20 runners on weekdays from 08:00 to 18:00 in Berlin, and none otherwise.
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata:
  name: ci
  annotations:
    headroom.sh/schedule: |
      - cron: "0 8 * * 1-5"
        duration: 10h
        timeZone: Europe/Berlin
        lead: 15m
        replicas: 20
spec:
  podTemplateRef: {name: runner}
  replicas: 0
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: runner
template:
  spec:
    containers:
      - name: runner
        image: example.com/runner:1
        resources:
          requests: {cpu: "2", memory: 4Gi}
