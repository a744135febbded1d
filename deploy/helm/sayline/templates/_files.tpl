{{/* What would keep a worker from reading its `files` as they were written. */}}
{{- define "sayline.checkFiles" -}}
{{- if and .files.configMap (not .modelSource.revision) }}
  {{- fail (printf "workers.%s: an edit to files.configMap would not roll the pods; give modelSource.revision" .name) }}
{{- end }}
{{- range $name, $text := .files.inline }}
  {{- /* --set-file takes any bytes, and Helm would replace those that are not UTF-8. */}}
  {{- if regexMatch `[\x00\x{FFFD}]` $text }}
    {{- fail (printf "workers.%s: %s is not UTF-8 text; save it so, or give it in files.configMap" $.name $name) }}
  {{- end }}
{{- end }}
{{- if not .files.configMap }}
  {{- $templates := .settings.templates | default list }}
  {{- range concat .models (kindIs "slice" $templates | ternary $templates (list $templates)) | toStrings }}
    {{- if and (hasPrefix "/files/" .) (not (hasKey $.files.inline (trimPrefix "/files/" .))) }}
      {{- fail (printf "workers.%s: there is no %s; add it to files.inline, or give files.configMap" $.name .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The volume behind /files, which holds the keys of both ConfigMaps. */}}
{{- define "sayline.filesVolume" -}}
- name: files
  projected:
    sources:
      {{- with .files.configMap }}
      - configMap: {name: {{ quote . }}}
      {{- end }}
      {{- if .files.inline }}
      - configMap: {name: {{ printf "%s-files" .fullName | quote }}}
      {{- end }}
{{- end }}
