# Room on nodes that have the label team=payments and the taint team=payments:NoSchedule.
apiVersion: autoscaling.x-k8s.io/v1beta1
kind: CapacityBuffer
metadata:
  name: payments
spec:
  podTemplateRef: {name: payments}
  replicas: 4
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: payments
template:
  spec:
    nodeSelector: {team: payments}
    tolerations:
      - {key: team, value: payments, effect: NoSchedule}
    containers:
      - name: app
        image: example.com/payments:1
        resources:
          requests: {cpu: "1", memory: 1Gi}
