{{/* The models and files of a worker or of the server. Each template here takes one of those. */}}

{{/* What would keep a pod from reading its files as they were written, or from seeing new ones. */}}
{{- define "sayline.checkFiles" -}}
{{- if and .modelSource.volume (not .modelSource.revision) }}
  {{- fail (printf "%s: new files in a volume would not roll the pods; give modelSource.revision" .path) }}
{{- end }}
{{- if and .files.configMap (not .modelSource.revision) }}
  {{- fail (printf "%s: an edit to files.configMap would not roll the pods; give modelSource.revision" .path) }}
{{- end }}
{{- range $name, $text := .files.inline }}
  {{- /* --set-file takes any bytes, and Helm would replace those that are not UTF-8. */}}
  {{- if regexMatch `[\x00\x{FFFD}]` $text }}
    {{- fail (printf "%s: %s is not UTF-8 text; save it so, or give it in files.configMap" $.path $name) }}
  {{- end }}
{{- end }}
{{- if not .files.configMap }}
  {{- $templates := .settings.templates | default list }}
  {{- range concat .modelNames (kindIs "slice" $templates | ternary $templates (list $templates)) | toStrings }}
    {{- if and (hasPrefix "/files/" .) (not (hasKey $.files.inline (trimPrefix "/files/" .))) }}
      {{- fail (printf "%s: there is no %s; add it to files.inline, or give files.configMap" $.path .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "sayline.initContainers" -}}
{{- with .modelSource.initContainer -}}
initContainers:
  - name: models
    {{- toYaml . | nindent 4 }}
    {{- include "sayline.restricted" . | nindent 4 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: models, mountPath: /models}
{{- end }}
{{- end }}

{{- define "sayline.modelMounts" -}}
{{- if or .modelSource.volume .modelSource.initContainer }}
- {name: models, mountPath: /models, readOnly: true}
{{- end }}
{{- if or .files.inline .files.configMap }}
- {name: files, mountPath: /files, readOnly: true}
{{- end }}
{{- end }}

{{/* The volumes behind /models and /files. The second holds the keys of both ConfigMaps. */}}
{{- define "sayline.modelVolumes" -}}
{{- if or .modelSource.volume .modelSource.initContainer }}
- name: models
  {{- .modelSource.volume | default (dict "emptyDir" dict) | toYaml | nindent 2 }}
{{- end }}
{{- if or .files.inline .files.configMap }}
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
{{- end }}
