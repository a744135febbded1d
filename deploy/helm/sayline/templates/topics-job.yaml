{{- if and (eq .Values.topics.createWith "job") (include "sayline.workers" . | fromJson) }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ printf "%s-topics" .Release.Name | quote }}
  labels: {{- include "sayline.labels" . | nindent 4 }}
  annotations:
    # Before the workers, which exit if a topic is missing.
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    metadata:
      labels: {{- include "sayline.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.workerDefaults.podAnnotations | nindent 8 }}
    spec:
      {{- include "sayline.pod" .Values.image | nindent 6 }}
      restartPolicy: Never
      serviceAccountName: {{ quote .Values.workerDefaults.serviceAccountName }}
      nodeSelector: {{- toYaml .Values.workerDefaults.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.workerDefaults.tolerations | nindent 8 }}
      containers:
        {{- range $policy, $topics := include "sayline.topics" . | fromJson }}
        {{- if $topics }}
        - name: {{ $policy }}
          {{- include "sayline.container" (dict "image" $.Values.image "chart" $.Chart) | nindent 10 }}
          args:
            - topics
            - create
            - --partitions={{ int $.Values.topics.partitions }}
            {{- if eq $policy "compacted" }}
            - --compact
            {{- end }}
            {{- toYaml $topics | nindent 12 }}
          env: {{- include "sayline.kafkaVariables" $.Values.kafka | nindent 12 }}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts: {{- include "sayline.mounts" $.Values.kafka | nindent 12 }}
        {{- end }}
        {{- end }}
      volumes: {{- include "sayline.volumes" .Values.kafka | nindent 8 }}
{{- end }}
