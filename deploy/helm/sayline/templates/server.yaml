{{- with include "sayline.server" . | fromJson }}
{{- $flags := dict "host" .host "port" .port "token-file" "/etc/sayline/token" }}
{{- range $kind, $models := .models }}
  {{- if $models }}{{ $_ := set $flags (printf "%s-model" $kind) $models }}{{ end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote .fullName }}
  labels: {{- include "sayline.labels" $ | nindent 4 }}
spec:
  {{- if .replicas }}
  replicas: {{ int .replicas }}
  {{- end }}
  selector:
    matchLabels: {{- toYaml .labels | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      {{- include "sayline.podMetadata" . | nindent 6 }}
    spec:
      {{- include "sayline.pod" .image | nindent 6 }}
      terminationGracePeriodSeconds: 60
      {{- include "sayline.placement" . | nindent 6 }}
      {{- include "sayline.initContainers" . | nindent 6 }}
      containers:
        - name: server
          {{- include "sayline.container" (dict "image" .image "chart" $.Chart) | nindent 10 }}
          args:
            - serve
            {{- include "sayline.flags" (merge $flags .settings) | nindent 12 }}
          env: {{- include "sayline.oneThread" . | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ int .port }}}
          {{- include "sayline.probes" . | nindent 10 }}
          lifecycle:
            preStop:  # the Service sends requests for a moment after a pod is told to stop
              exec: {command: [sleep, "5"]}
          resources: {{- toYaml .resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: token, mountPath: /etc/sayline, readOnly: true}
            {{- include "sayline.modelMounts" . | nindent 12 }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: token
          projected:
            sources:
              - secret:
                  name: {{ quote .token.secret }}
                  items:
                    - {key: {{ quote .token.key }}, path: token}
        {{- include "sayline.modelVolumes" . | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ quote .fullName }}
  labels: {{- include "sayline.labels" $ | nindent 4 }}
spec:
  selector: {{- toYaml .labels | nindent 4 }}
  ports:
    - {name: http, port: {{ int .port }}, targetPort: http}
{{- end }}
