{{/* The Secrets in use, as JSON, by KEDA's name for each. Pods have them as files of those names. */}}
{{- define "sayline.credentials" -}}
{{- $all := merge (dict "password" .sasl.password) (omit .tls "enabled") }}
{{- $given := dict }}
{{- range $name, $source := $all }}
  {{- if $source.secret }}{{ $_ := set $given $name $source }}{{ end }}
{{- end }}
{{- toJson $given }}
{{- end }}

{{- define "sayline.usesTls" -}}
{{ if or .tls.enabled .tls.ca.secret .tls.cert.secret }}true{{ end }}
{{- end }}

{{- define "sayline.kafkaVariables" -}}
- name: SAYLINE_BOOTSTRAP_SERVERS
  value: {{ quote .bootstrapServers }}
{{- if include "sayline.usesTls" . }}
- name: SAYLINE_TLS
  value: "true"
{{- end }}
{{- if .sasl.mechanism }}
- name: SAYLINE_SASL_MECHANISM
  value: {{ .sasl.mechanism }}
- name: SAYLINE_SASL_USERNAME
  value: {{ include "sayline.literal" .sasl.username | quote }}
{{- end }}
{{- range $flag, $value := .settings }}
- name: SAYLINE_{{ $flag | upper | replace "-" "_" }}
  value: {{ include "sayline.literal" (kindIs "slice" $value | ternary (join " " $value) (toString $value)) | quote }}
{{- end }}
{{- $variables := dict "ca" "TLS_CA" "cert" "TLS_CERT" "key" "TLS_KEY" "keyPassword" "TLS_KEY_PASSWORD_FILE" "password" "SASL_PASSWORD_FILE" }}
{{- range $name, $_ := include "sayline.credentials" . | fromJson }}
- name: SAYLINE_{{ get $variables $name }}
  value: /etc/kafka/{{ $name }}
{{- end }}
{{- end }}

{{/* Files, unlike variables, follow a Secret that is rotated. */}}
{{- define "sayline.volumes" -}}
- name: tmp
  emptyDir: {}
{{- with include "sayline.credentials" . | fromJson }}
- name: kafka
  projected:
    sources:
      {{- range $name, $source := . }}
      - secret:
          name: {{ quote $source.secret }}
          items:
            - {key: {{ quote $source.key }}, path: {{ $name }}}
      {{- end }}
{{- end }}
{{- end }}

{{- define "sayline.mounts" -}}
- {name: tmp, mountPath: /tmp}
{{- if include "sayline.credentials" . | fromJson }}
- {name: kafka, mountPath: /etc/kafka, readOnly: true}
{{- end }}
{{- end }}
