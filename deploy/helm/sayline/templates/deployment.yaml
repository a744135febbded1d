{{- range include "sayline.workers" . | fromJson }}
{{- $hasModels := or .modelSource.volume .modelSource.initContainer }}
{{- $hasFiles := or .files.inline .files.configMap }}
{{- /* A worker reads its files once, so a change to them must change the pod. */}}
{{- $revisions := dict "sayline/model-revision" .modelSource.revision }}
{{- with .files.inline }}{{ $_ := set $revisions "sayline/files-checksum" (toJson . | sha256sum) }}{{ end }}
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
      labels: {{- toYaml .labels | nindent 8 }}
      annotations: {{- merge $revisions .podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "sayline.pod" .image | nindent 6 }}
      terminationGracePeriodSeconds: 60  # a write, a commit and a reconnection, of 10 s a call
      serviceAccountName: {{ quote .serviceAccountName }}
      nodeSelector: {{- toYaml .nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .tolerations | nindent 8 }}
      topologySpreadConstraints:
        {{- $labels := .labels }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- toYaml $labels | nindent 14 }}
        {{- end }}
      {{- with .modelSource.initContainer }}
      initContainers:
        - name: models
          {{- toYaml . | nindent 10 }}
          {{- include "sayline.restricted" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: models, mountPath: /models}
      {{- end }}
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
            # NumPy would start a thread for each of the node's cores.
            - {name: OMP_NUM_THREADS, value: "1"}
            - {name: OPENBLAS_NUM_THREADS, value: "1"}
          ports:
            - {name: http, containerPort: {{ int .httpPort }}}
          # Only readiness needs a broker: a restart does not mend an outage.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml .resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError  # the line with the remedy
          volumeMounts:
            {{- include "sayline.mounts" $.Values.kafka | nindent 12 }}
            {{- if $hasModels }}
            - {name: models, mountPath: /models, readOnly: true}
            {{- end }}
            {{- if $hasFiles }}
            - {name: files, mountPath: /files, readOnly: true}
            {{- end }}
      volumes:
        {{- include "sayline.volumes" $.Values.kafka | nindent 8 }}
        {{- if $hasModels }}
        - name: models
          {{- .modelSource.volume | default (dict "emptyDir" dict) | toYaml | nindent 10 }}
        {{- end }}
        {{- if $hasFiles }}
        {{- include "sayline.filesVolume" . | nindent 8 }}
        {{- end }}
{{- end }}
