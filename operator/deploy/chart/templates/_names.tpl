{{/* The CLI finds the operator's flags by the first of these labels. */}}
{{- define "headroom.labels" -}}
app.kubernetes.io/name: headroom
app.kubernetes.io/component: operator
{{- end }}

{{- define "headroom.clusterMetadata" -}}
name: {{ .Release.Name }}
labels:
  {{- include "headroom.labels" . | nindent 2 }}
{{- end }}

{{- define "headroom.metadata" -}}
namespace: {{ .Release.Namespace }}
{{ include "headroom.clusterMetadata" . }}
{{- end }}

{{- define "headroom.monitoringMetadata" -}}
{{ include "headroom.metadata" . }}
  {{- with .Values.monitoring.labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
