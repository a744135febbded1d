{{/* The server as JSON, with what it shares with the workers filled in. It is {} unless enabled. */}}
{{- define "sayline.server" -}}
{{- $server := dict }}
{{- if .Values.server.enabled }}
  {{- if hasKey (include "sayline.workers" . | fromJson) "server" }}
    {{- fail "workers.server: the server has this name; give the worker another" }}
  {{- end }}
  {{- $shared := pick .Values.workerDefaults "image" "modelSource" "files" "serviceAccountName" "podAnnotations" "nodeSelector" "tolerations" }}
  {{- $server = mergeOverwrite (deepCopy $shared) .Values.server }}
  {{- $_ := set $server "fullName" (printf "%s-server" .Release.Name) }}
  {{- $_ = set $server "image" (mergeOverwrite (deepCopy .Values.image) $server.image) }}
  {{- $_ = set $server "labels" (dict "app.kubernetes.io/name" .Chart.Name "app.kubernetes.io/instance" .Release.Name "sayline/worker" "server") }}
  {{- include "sayline.checkFiles" (merge (dict "path" "server" "modelNames" $server.models.nlg) $server) }}
{{- end }}
{{- toJson $server }}
{{- end }}

{{/* The enabled workers and the server, as JSON: all that has a Deployment. */}}
{{- define "sayline.deployments" -}}
{{- $all := include "sayline.workers" . | fromJson }}
{{- with include "sayline.server" . | fromJson }}{{ $_ := set $all "server" . }}{{ end }}
{{- toJson $all }}
{{- end }}
