{{- /* A template and not crds/, so that an upgrade reaches it. One that is not this release's is left alone. */}}
{{- if .Values.crd.install }}
{{- $crd := .Files.Get "files/capacitybuffers.yaml" | fromYaml }}
{{- $present := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $marks := dig "metadata" "annotations" dict $present }}
{{- $ours := and (eq (get $marks "meta.helm.sh/release-name") .Release.Name) (eq (get $marks "meta.helm.sh/release-namespace") .Release.Namespace) }}
{{- if or (not $present) $ours }}
{{- merge $crd (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
