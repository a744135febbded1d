{{- range include "sayline.deployments" . | fromJson }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ quote .fullName }}
  labels: {{- include "sayline.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 10%  # rounded up, so a lone replica does not block a drain
  unhealthyPodEvictionPolicy: AlwaysAllow  # nor do pods that wait for a broker
  selector:
    matchLabels: {{- toYaml .labels | nindent 6 }}
{{- end }}
