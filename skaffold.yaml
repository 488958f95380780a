apiVersion: skaffold/v4beta11
kind: Config
metadata:
  name: headroom
build:
  artifacts:
    - image: headroom
      ko:
        main: ./operator/cmd/headroom
        fromImage: gcr.io/distroless/static-debian12:nonroot
        env: [CGO_ENABLED=0]
        dependencies:
          paths: [go.mod, go.sum, crds, observability, operator/cmd, operator/internal, pipeline, providers]
          ignore: ["**/*_test.go"]
  tagPolicy:
    inputDigest: {}
manifests:
  kustomize:
    paths: [operator/deploy]
deploy:
  kubectl:
    hooks:
      # Not among the manifests, which skaffold deletes when it ends: the buffers would go with it.
      before:
        - host:
            command: [sh, -c, 'kubectl --context "$SKAFFOLD_KUBE_CONTEXT" apply --server-side -f crds/capacitybuffers.yaml']
portForward:
  - {resourceType: service, resourceName: headroom, namespace: headroom-system, port: 8080, localPort: 8080}
profiles:
  - name: kind
    activation:
      - kubeContext: kind-.*
    patches:
      - {op: add, path: /build/local, value: {push: false}}
  - name: jaeger
    patches:
      - {op: replace, path: /manifests/kustomize/paths/0, value: operator/dev/jaeger}
      - op: add
        path: /portForward/-
        value: {resourceType: service, resourceName: jaeger, namespace: headroom-system, port: 16686, localPort: 16686}
