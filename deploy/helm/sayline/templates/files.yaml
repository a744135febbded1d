{{- range include "sayline.deployments" . | fromJson }}
{{- if .files.inline }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-files" .fullName | quote }}
  labels: {{- include "sayline.labels" $ | nindent 4 }}
data:
  {{- range $name, $text := .files.inline }}
  {{ quote $name }}: {{ quote $text }}
  {{- end }}
{{- end }}
{{- end }}
