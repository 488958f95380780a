apiVersion: v2
name: headroom
description: Keeps spare room in a Kubernetes cluster, as its CapacityBuffers ask.
type: application
version: 0.1.0
# ValidatingAdmissionPolicy is v1 from here on.
kubeVersion: ">=1.30.0-0"
