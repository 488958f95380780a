{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "headroom.monitoringMetadata" . | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "headroom.labels" . | nindent 6 }}
  endpoints:
    - port: http
      # A series' namespace is its buffer's, not Headroom's.
      honorLabels: true
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "headroom.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "headroom.monitoringMetadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  headroom.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
