{{- range include "sayline.workers" . | fromJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote .fullName }}
  labels: {{- include "sayline.labels" $ | nindent 4 }}
spec:
  {{- /* Under an autoscaler, a count here would reset the replicas at every upgrade. */}}
  {{- if eq $.Values.autoscaling.with "none" }}
  replicas: {{ int .minReplicas }}
  {{- end }}
  selector:
    matchLabels: {{- toYaml .labels | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  minReadySeconds: 10  # a worker is ready a little before it has partitions
  template:
    metadata:
      {{- include "sayline.podMetadata" . | nindent 6 }}
    spec:
      {{- include "sayline.pod" .image | nindent 6 }}
      terminationGracePeriodSeconds: 60  # a write, a commit and a reconnection, of 10 s a call
      {{- include "sayline.placement" . | nindent 6 }}
      {{- include "sayline.initContainers" . | nindent 6 }}
      containers:
        - name: worker
          {{- include "sayline.container" (dict "image" .image "chart" $.Chart) | nindent 10 }}
          args: {{- include "sayline.arguments" . | nindent 12 }}
          env:
            {{- include "sayline.kafkaVariables" $.Values.kafka | nindent 12 }}
            - name: SAYLINE_DEAD_LETTER_TOPIC
              value: {{ quote $.Values.topics.deadLetters }}
            - name: SAYLINE_HTTP_HOST
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: SAYLINE_HTTP_PORT, value: "{{ int .httpPort }}"}
            {{- include "sayline.oneThread" . | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ int .httpPort }}}
          # Only readiness needs a broker: a restart does not mend an outage.
          {{- include "sayline.probes" . | nindent 10 }}
          resources: {{- toYaml .resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError  # the line with the remedy
          volumeMounts:
            {{- include "sayline.mounts" $.Values.kafka | nindent 12 }}
            {{- include "sayline.modelMounts" . | nindent 12 }}
      volumes:
        {{- include "sayline.volumes" $.Values.kafka | nindent 8 }}
        {{- include "sayline.modelVolumes" . | nindent 8 }}
{{- end }}
