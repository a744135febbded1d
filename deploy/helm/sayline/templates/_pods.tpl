{{- define "sayline.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* What every pod has. It takes the image's values. */}}
{{- define "sayline.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false  # a Service named sayline-http would set SAYLINE_HTTP_PORT
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- with .pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* A container that runs `sayline`. It takes the image's values and the chart. */}}
{{- define "sayline.container" -}}
image: {{ printf "%s:%s" .image.repository (.image.tag | default .chart.AppVersion) | quote }}
imagePullPolicy: {{ .image.pullPolicy }}
command: [sayline]
{{ include "sayline.restricted" . }}
{{- end }}

{{- define "sayline.restricted" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
