{{- if .Values.monitoring.alerts }}
{{- $job := printf "job=%q" (include "sayline.job" .) }}
{{- /* An AlertmanagerConfig gets only the alerts that have its namespace as a label. */}}
{{- $namespace := printf "namespace: %q" .Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- merge (include "sayline.labels" . | fromYaml) .Values.monitoring.labels | toYaml | nindent 4 }}
spec:
  groups:
    - name: sayline
      interval: 15s
      rules:
        # One series a partition, whichever pod has it.
        - record: partition:sayline_lag:max
          expr: max by (job, worker, partition) (sayline_lag{ {{- $job -}} })

        - alert: SaylinePartitionStalled
          expr: |
            partition:sayline_lag:max{ {{- $job -}} } > 0
              and resets(partition:sayline_lag:max{ {{- $job -}} }[2m]) == 0
          for: 5m
          labels: {severity: critical, {{ $namespace }}}
          annotations:
            summary: {{`"{{ $labels.worker }}: the lag of partition {{ $labels.partition }} does not fall"`}}

        # Only a live worker reports lag, so its absence is an alert too.
        {{- range include "sayline.workers" . | fromJson }}
        - alert: SaylinePartitionsUnserved
          expr: |
            (count(partition:sayline_lag:max{ {{- $job }}, worker="{{ .name }}"}) or vector(0))
              < {{ int $.Values.topics.partitions }}
          for: 3m
          labels: {severity: critical, {{ $namespace }}, job: {{ include "sayline.job" $ | quote }}, worker: {{ quote .name }}}
          annotations:
            summary: "{{ .name }}: {{`{{ $value }}`}} of {{ int $.Values.topics.partitions }} partitions have a worker"
        {{- end }}

        - alert: SaylineBrokerSilent
          expr: max by (job, worker) (sayline_broker_silence_seconds{ {{- $job -}} }) > 30
          for: 2m
          labels: {severity: critical, {{ $namespace }}}
          annotations:
            summary: {{`"{{ $labels.worker }}: no broker answers"`}}

        - alert: SaylineLate
          expr: |
            histogram_quantile(0.95,
              sum by (job, worker, le) (rate(sayline_latency_seconds_bucket{ {{- $job -}} }[5m]))
            ) > {{ toJson .Values.monitoring.lateSeconds }}
          for: 10m
          labels: {severity: warning, {{ $namespace }}}
          annotations:
            summary: {{`"{{ $labels.worker }}: answers are late"`}}

        - alert: SaylineSaturated
          expr: avg by (job, worker) (sayline_busy_fraction{ {{- $job -}} }) > 0.75
          for: 15m
          labels: {severity: warning, {{ $namespace }}}
          annotations:
            summary: {{`"{{ $labels.worker }}: the replicas have little time to spare"`}}

        - alert: SaylineDeadLetters
          expr: |
            sum by (job, worker) (rate(sayline_messages_total{ {{- $job }}, outcome!~"answered|held"}[5m]))
              / sum by (job, worker) (rate(sayline_messages_total{ {{- $job -}} }[5m])) > 0.01
          for: 10m
          labels: {severity: warning, {{ $namespace }}}
          annotations:
            summary: {{`"{{ $labels.worker }}: over 1% of messages fail"`}}

        - alert: SaylineInternalError
          expr: |
            sum by (job, worker) (increase(sayline_messages_total{ {{- $job }}, outcome="internal"}[15m])) > 0
          labels: {severity: warning, {{ $namespace }}}
          annotations:
            summary: {{`"{{ $labels.worker }}: a message met a bug"`}}

        # A new pod may count its loss before its first scrape, which `increase` would miss.
        - alert: SaylineInputLost
          expr: |
            sum by (job, worker) (
              sayline_lost_offsets_total{ {{- $job -}} } > 0
                unless sayline_lost_offsets_total{ {{- $job -}} } == sayline_lost_offsets_total{ {{- $job -}} } offset 15m
            )
          labels: {severity: critical, {{ $namespace }}}
          annotations:
            summary: {{`"{{ $labels.worker }}: input was deleted before it was read"`}}

        - alert: SaylineRebalancing
          expr: max by (job, worker) (increase(sayline_rebalances_total{ {{- $job -}} }[5m])) > 5
          for: 15m
          labels: {severity: warning, {{ $namespace }}}
          annotations:
            summary: {{`"{{ $labels.worker }}: partitions keep changing hands"`}}
{{- end }}
