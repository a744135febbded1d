{{/* The `job` label of this release's metrics. */}}
{{- define "sayline.job" -}}
{{ .Release.Namespace }}/{{ .Release.Name }}
{{- end }}
