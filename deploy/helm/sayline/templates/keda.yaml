{{- if eq .Values.autoscaling.with "keda" }}
{{- $kafka := .Values.kafka }}
{{- if has $kafka.sasl.mechanism (list "oauthbearer" "aws-msk-iam") }}
  {{- fail (printf "the chart cannot log KEDA in by %s; set autoscaling.with to hpa" $kafka.sasl.mechanism) }}
{{- end }}
{{- $credentials := include "sayline.credentials" $kafka | fromJson }}
{{- with $credentials }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ quote $.Release.Name }}
  labels: {{- include "sayline.labels" $ | nindent 4 }}
spec:
  secretTargetRef:
    {{- range $name, $source := . }}
    - {parameter: {{ $name }}, name: {{ quote $source.secret }}, key: {{ quote $source.key }}}
    {{- end }}
  {{- if $kafka.sasl.mechanism }}
  env:
    - {parameter: username, name: SAYLINE_SASL_USERNAME, containerName: worker}
  {{- end }}
{{- end }}
{{- range include "sayline.workers" . | fromJson }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ quote .fullName }}
  labels: {{- include "sayline.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ quote .fullName }}}
  minReplicaCount: {{ int .minReplicas }}
  maxReplicaCount: {{ int .maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: {{- toYaml $.Values.autoscaling.behavior | nindent 8 }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ quote $kafka.bootstrapServers }}
        consumerGroup: {{ quote .group }}
        topic: {{ quote .inputTopic }}
        lagThreshold: {{ toJson .targets.lag | quote }}
        offsetResetPolicy: earliest  # where a new group starts
        version: 2.1.0  # the oldest protocol that Kafka 4 speaks
        {{- if include "sayline.usesTls" $kafka }}
        tls: enable
        {{- end }}
        {{- with $kafka.sasl.mechanism }}
        sasl: {{ get (dict "plain" "plaintext" "scram-sha-256" "scram_sha256" "scram-sha-512" "scram_sha512") . }}
        {{- end }}
      {{- if $credentials }}
      authenticationRef: {name: {{ quote $.Release.Name }}}
      {{- end }}
    # Lag shows only once speech is late, so load has a trigger too.
    {{- if $.Values.autoscaling.prometheusAddress }}
    - type: prometheus
      metadata:
        serverAddress: {{ quote $.Values.autoscaling.prometheusAddress }}
        query: sum(sayline_busy_fraction{job="{{ include "sayline.job" $ }}", worker="{{ .name }}"})
        threshold: {{ toJson .targets.busyFraction | quote }}
        ignoreNullValues: "false"  # a failed scrape must not pass for an idle worker
    {{- else }}
    - type: cpu
      metricType: AverageValue
      metadata:
        value: {{ quote .targets.cpu }}
    {{- end }}
{{- end }}
{{- end }}
