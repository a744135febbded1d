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

{{/* The labels and annotations of a worker's or the server's pods. */}}
{{- define "sayline.podMetadata" -}}
{{- /* A pod reads its files once, so a change to them must change the pod. */}}
{{- $revisions := dict "sayline/model-revision" .modelSource.revision }}
{{- with .files.inline }}{{ $_ := set $revisions "sayline/files-checksum" (toJson . | sha256sum) }}{{ end -}}
labels: {{- toYaml .labels | nindent 2 }}
annotations: {{- merge $revisions .podAnnotations | toYaml | nindent 2 }}
{{- end }}

{{/* The account of a worker's or the server's pods, and where they run. */}}
{{- define "sayline.placement" -}}
serviceAccountName: {{ quote .serviceAccountName }}
nodeSelector: {{- toYaml .nodeSelector | nindent 2 }}
tolerations: {{- toYaml .tolerations | nindent 2 }}
topologySpreadConstraints:
  {{- $labels := .labels }}
  {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    matchLabelKeys: [pod-template-hash]
    labelSelector:
      matchLabels: {{- toYaml $labels | nindent 8 }}
  {{- end }}
{{- end }}

{{- define "sayline.oneThread" -}}
# NumPy would start a thread for each of the node's cores.
- {name: OMP_NUM_THREADS, value: "1"}
- {name: OPENBLAS_NUM_THREADS, value: "1"}
{{- end }}

{{- define "sayline.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 10
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}
