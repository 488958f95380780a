# For `skaffold dev -p jaeger`. It is beside the base because kustomize refuses an overlay inside one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../deploy
  - jaeger.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: headroom, namespace: headroom-system}
      spec:
        template:
          spec:
            containers:
              - name: headroom
                env:
                  - {name: OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, value: "http://jaeger:4318/v1/traces"}
