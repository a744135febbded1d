{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-dashboard" .Release.Name | quote }}
  labels:
    {{- include "sayline.labels" . | nindent 4 }}
    grafana_dashboard: "1"  # what Grafana's sidecar looks for
data:
  sayline.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
