apiVersion: apps/v1
kind: Deployment
metadata: {name: jaeger, namespace: headroom-system}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: jaeger}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jaeger}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: jaeger
          image: jaegertracing/all-in-one:1.62.0
          args: [--memory.max-traces=20000, "--collector.otlp.http.host-port=:4318"]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata: {name: jaeger, namespace: headroom-system}
spec:
  selector: {app.kubernetes.io/name: jaeger}
  ports:
    - {name: otlp, port: 4318}
    - {name: ui, port: 16686}
