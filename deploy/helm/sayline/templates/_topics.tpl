{{/* The enabled workers' topics, as JSON: the `plain` ones, and the `compacted` ones for state. */}}
{{- define "sayline.topics" -}}
{{- $plain := list }}
{{- $compacted := list }}
{{- range include "sayline.workers" . | fromJson }}
  {{- $plain = concat $plain (list $.Values.topics.deadLetters .inputTopic .outputTopic) }}
  {{- with .stateTopic }}{{ $compacted = append $compacted . }}{{ end }}
{{- end }}
{{- range $compacted }}
  {{- if has . $plain }}
    {{- fail (printf "%s: the state needs a topic of its own; give stateTopic another" .) }}
  {{- end }}
{{- end }}
{{- dict "plain" (uniq $plain) "compacted" (uniq $compacted) | toJson }}
{{- end }}
