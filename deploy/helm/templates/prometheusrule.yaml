{{- if include "exporter.makes" (list . .Values.prometheusRule.enabled "PrometheusRule") }}
{{- $options := .Values.prometheusRule }}
{{- $cluster := join ", " $options.clusterLabels -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "exporter.metadata" (list . $options.labels) | nindent 2 }}
spec:
  groups:
  {{- range .Files.Get "files/alerts.yaml" | fromYamlArray }}
    {{- $rules := list }}
    {{- range .rules }}
      {{- $alert := get $.Values.alerts .alert }}
      {{- if and $alert (dig "enabled" true ($alert | default dict)) }}{{ $rules = append $rules . }}{{ end }}
    {{- end }}
    {{- if $rules }}
    - name: {{ .name }}
      rules:
      {{- range $rules }}
        {{- $alert := get $.Values.alerts .alert }}
        {{- $window := $alert.window | default "" }}
        - alert: {{ .alert }}
          expr: |
            {{- .expr | trim
              | replace "<job>" (printf "job=%q" $.Values.job)
              | replace "<cluster>" $cluster
              | replace "<member>" (printf "%s, instance, source" $cluster)
              | replace "<window>" $window
              | replace "<threshold>" (toJson $alert.threshold | trimAll "\"")
              | nindent 12 }}
          for: {{ $alert.for }}
          labels: {{- merge (dict "severity" $alert.severity) $options.alertLabels | toYaml | nindent 12 }}
          annotations:
            summary: {{ .summary }}
            description: {{ .description | replace "<window>" $window | quote }}
            {{- if $options.runbookUrl }}
            runbook_url: {{ printf "%s#%s" $options.runbookUrl (lower .alert) | quote }}
            {{- else }}
            runbook: docs/runbooks.md#{{ lower .alert }}
            {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
