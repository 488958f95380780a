# Written by `make generate` from the chart. DO NOT EDIT.
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: headroom-placeholder
value: -10
preemptionPolicy: Never
description: Pause pods that hold a CapacityBuffer's room until a real pod preempts them.
