{{- if eq .Values.autoscaling.with "hpa" }}
{{- range include "sayline.workers" . | fromJson }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ quote .fullName }}
  labels: {{- include "sayline.labels" $ | nindent 4 }}
  annotations:
    # Or KEDA would refuse a change to it: Helm adds the ScaledObject before it deletes this.
    validations.keda.sh/hpa-ownership: "false"
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ quote .fullName }}}
  minReplicas: {{ int .minReplicas }}
  maxReplicas: {{ int .maxReplicas }}
  behavior: {{- toYaml $.Values.autoscaling.behavior | nindent 4 }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: {{ quote .targets.cpu }}}
{{- end }}
{{- end }}
