{{- if eq .Values.topics.createWith "strimzi" }}
{{- range $policy, $topics := include "sayline.topics" . | fromJson }}
{{- range $topics }}
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata:
  {{- /* A topic's name may hold capitals and underscores; a resource's may not. */}}
  name: {{ printf "%s-%s" (regexReplaceAll "[^a-z0-9]+" (lower .) "-" | trunc 54 | trimAll "-") (sha256sum . | trunc 8) | quote }}
  namespace: {{ $.Values.topics.strimzi.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "sayline.labels" $ | nindent 4 }}
    strimzi.io/cluster: {{ quote $.Values.topics.strimzi.cluster }}
  annotations:
    helm.sh/resource-policy: keep  # Strimzi deletes a topic's messages with its resource
spec:
  topicName: {{ quote . }}
  partitions: {{ int $.Values.topics.partitions }}
  config:
    {{- if eq $policy "compacted" }}
    cleanup.policy: compact
    segment.ms: "60000"
    delete.retention.ms: "3600000"
    {{- else }}
    cleanup.policy: delete
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
