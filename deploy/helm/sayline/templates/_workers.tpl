{{/* The enabled workers by name, as JSON, each with its defaults filled in. */}}
{{- define "sayline.workers" -}}
{{- $workers := dict }}
{{- range $name, $given := .Values.workers }}
  {{- $worker := mergeOverwrite (deepCopy $.Values.workerDefaults) $given }}
  {{- if $worker.enabled }}
    {{- $partitions := $.Values.topics.partitions }}
    {{- $_ := set $worker "name" $name }}
    {{- $_ = set $worker "fullName" (printf "%s-%s" $.Release.Name $name) }}
    {{- $_ = set $worker "group" ($worker.group | default (printf "sayline-%s" $name)) }}
    {{- $_ = set $worker "image" (mergeOverwrite (deepCopy $.Values.image) $worker.image) }}
    {{- $_ = set $worker "maxReplicas" (min $partitions ($worker.maxReplicas | default $partitions)) }}
    {{- $_ = set $worker "labels" (dict "app.kubernetes.io/name" $.Chart.Name "app.kubernetes.io/instance" $.Release.Name "sayline/worker" $name) }}
    {{- include "sayline.checkWorker" $worker }}
    {{- include "sayline.checkFiles" (merge (dict "path" (printf "workers.%s" $name) "modelNames" $worker.models) $worker) }}
    {{- $_ = set $workers $name $worker }}
  {{- end }}
{{- end }}
{{- if not (or $workers .Values.server.enabled) }}
  {{- fail "workers: none is enabled; enable one, or the server" }}
{{- end }}
{{- toJson $workers }}
{{- end }}

{{/* What the schema cannot see, since it comes before the defaults are filled in. */}}
{{- define "sayline.checkWorker" -}}
{{- if gt (int .minReplicas) (int .maxReplicas) }}
  {{- fail (printf "workers.%s: minReplicas is over maxReplicas or topics.partitions; lower it to %d" .name .maxReplicas) }}
{{- end }}
{{- if and (eq .kind "translation") (not .models) }}
  {{- fail (printf "workers.%s: no translation model is shipped; give one in models" .name) }}
{{- end }}
{{- /* KEDA puts 9 characters before the name, in a label of 63. */}}
{{- if gt (len .fullName) 54 }}
  {{- fail (printf "workers.%s: %s is over 54 characters; shorten either name" .name .fullName) }}
{{- end }}
{{- end }}

{{/* A worker's command line. */}}
{{- define "sayline.arguments" -}}
- worker
- {{ .kind }}
{{- $flags := dict "group" .group "input-topic" .inputTopic "output-topic" .outputTopic "model" .models }}
{{- with .stateTopic }}{{ $_ := set $flags "state-topic" . }}{{ end }}
{{- include "sayline.flags" (merge $flags .settings) }}
{{- end }}

{{/* Arguments from a map of flags. A list repeats its flag. */}}
{{- define "sayline.flags" -}}
{{- range $flag, $values := . }}
{{- range kindIs "slice" $values | ternary $values (list $values) }}
- {{ printf "--%s=%s" $flag (include "sayline.literal" .) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/*
Helm would print 1000000 as 1e+06, and Kubernetes would expand $(NAME) and $$.
Any other $ stays single, since KEDA reads a user's name, such as $ConnectionString, as it stands.
*/}}
{{- define "sayline.literal" -}}
{{- $text := kindIs "string" . | ternary . (toJson .) }}
{{- regexMatch "[$][$(]" $text | ternary (replace "$" "$$" $text) $text }}
{{- end }}
