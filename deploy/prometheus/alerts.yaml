# Written by deploy/prometheus/render-alerts.sh from deploy/helm/files/alerts.yaml and the chart's values.
groups:
  - name: etcd-log.latency
    rules:
      - alert: EtcdLogStalled
        expr: |
          max by (cluster, etcd_cluster) (clamp_max(rate(etcd_log_stalled_seconds_total{job="log-exporter"}[2m]), 1)) > 0.5
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: etcd keeps requests waiting most of the time.
          description: "A member of etcd cluster {{ $labels.etcd_cluster }} had a slow request outstanding for {{ $value | humanizePercentage }} of the last 2m."
          runbook: docs/runbooks.md#etcdlogstalled
      - alert: EtcdLogOftenStalled
        expr: |
          max by (cluster, etcd_cluster) (clamp_max(rate(etcd_log_stalled_seconds_total{job="log-exporter"}[5m]), 1)) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: etcd often keeps requests waiting.
          description: "A member of etcd cluster {{ $labels.etcd_cluster }} had a slow request outstanding for {{ $value | humanizePercentage }} of the last 5m."
          runbook: docs/runbooks.md#etcdlogoftenstalled
      - alert: EtcdLogSlowApplies
        expr: |
          max by (cluster, etcd_cluster) (
            sum by (cluster, etcd_cluster, instance, source) (rate(etcd_log_slow_apply_duration_seconds_count{job="log-exporter"}[5m]))
            + sum by (cluster, etcd_cluster, instance, source) (rate(etcd_log_sampled_out_total{job="log-exporter", event="slow_apply"}[5m]))
          ) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Many etcd requests are slow.
          description: "A member of etcd cluster {{ $labels.etcd_cluster }} has {{ $value | printf \"%.1f\" }} slow requests a second, counting those that its logger dropped."
          runbook: docs/runbooks.md#etcdlogslowapplies
      - alert: EtcdLogReadIndexRetries
        expr: |
          max by (cluster, etcd_cluster) (rate(etcd_log_read_index_retries_total{job="log-exporter"}[2m])) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: etcd reads are waiting for the leader's confirmation.
          description: "A member of etcd cluster {{ $labels.etcd_cluster }} retries ReadIndex {{ $value | printf \"%.2f\" }} times a second. Each retry is 500 ms in which it served no linearizable read."
          runbook: docs/runbooks.md#etcdlogreadindexretries
      - alert: EtcdLogExpensiveReads
        expr: |
          sum by (cluster, etcd_cluster) (
            rate(etcd_log_trace_step_seconds_total{job="log-exporter", operation="range", step=~"backend_read|filter"}[5m])
          ) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A client keeps making large reads from etcd.
          description: "etcd cluster {{ $labels.etcd_cluster }} spends {{ $value | printf \"%.2f\" }} seconds a second loading and sorting the results of slow reads."
          runbook: docs/runbooks.md#etcdlogexpensivereads
  - name: etcd-log.member
    rules:
      - alert: EtcdLogSlowSyncs
        expr: |
          max by (cluster, etcd_cluster, instance, source) (
            clamp_max(rate(etcd_log_slow_fdatasync_duration_seconds_sum{job="log-exporter"}[2m]), 1) > 0.1
            or
            clamp_max(rate(etcd_log_slow_fdatasync_duration_seconds_sum{job="log-exporter"}[10m]), 1) > 0.1
            and rate(etcd_log_slow_fdatasync_duration_seconds_sum{job="log-exporter"}[10m])
              / rate(etcd_log_slow_fdatasync_duration_seconds_count{job="log-exporter"}[10m]) > 30
          )
        for: 4m
        labels:
          severity: critical
        annotations:
          summary: An etcd member's disk is stalling.
          description: "{{ $labels.source }} on {{ $labels.instance }} has lately spent {{ $value | humanizePercentage }} of its time in WAL syncs of over a second."
          runbook: docs/runbooks.md#etcdlogslowsyncs
      - alert: EtcdLogRecurringSlowSyncs
        expr: |
          max by (cluster, etcd_cluster, instance, source) (changes(etcd_log_slow_fdatasync_duration_seconds_count{job="log-exporter"}[1h])) >= 6
        for: 0s
        labels:
          severity: warning
        annotations:
          summary: An etcd member's disk stalls now and then.
          description: "{{ $labels.source }} on {{ $labels.instance }} had new WAL syncs of over a second in {{ $value }} scrapes of the last 1h."
          runbook: docs/runbooks.md#etcdlogrecurringslowsyncs
      - alert: EtcdLogLateHeartbeats
        expr: |
          max by (cluster, etcd_cluster, instance, source) (rate(etcd_log_heartbeat_delay_seconds_count{job="log-exporter"}[2m])) > 0.2
        for: 4m
        labels:
          severity: warning
        annotations:
          summary: etcd's leader sends its heartbeats late.
          description: "{{ $labels.source }} on {{ $labels.instance }} sends {{ $value | printf \"%.1f\" }} late heartbeats a second. Its disk or CPU is too slow for it to lead."
          runbook: docs/runbooks.md#etcdloglateheartbeats
      - alert: EtcdLogSlowWrites
        expr: |
          sum by (cluster, etcd_cluster, instance, source) (
            rate(etcd_log_slow_apply_duration_seconds_count{job="log-exporter", operation!~"get|list|count"}[2m])
          ) > 0.1
        for: 4m
        labels:
          severity: warning
        annotations:
          summary: An etcd member is slow to apply writes.
          description: "{{ $labels.source }} on {{ $labels.instance }} applies {{ $value | printf \"%.2f\" }} writes a second slowly. That time includes no wait for its peers."
          runbook: docs/runbooks.md#etcdlogslowwrites
  - name: etcd-log.health
    rules:
      - alert: EtcdLogNoLeader
        expr: |
          count by (cluster, etcd_cluster) (etcd_log_has_leader{job="log-exporter"} == 0)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: An etcd member has no leader.
          description: "{{ $value }} member(s) of etcd cluster {{ $labels.etcd_cluster }} know no leader, and so serve no writes or linearizable reads."
          runbook: docs/runbooks.md#etcdlognoleader
      - alert: EtcdLogLeaderFlapping
        expr: |
          max by (cluster, etcd_cluster) (
            round(
              increase(etcd_log_leader_changes_total{job="log-exporter"}[15m])
              - ignoring (event) increase(etcd_log_events_total{job="log-exporter", event="start"}[15m])
            )
            and changes(etcd_log_leader_changes_total{job="log-exporter"}[15m]) > 1
          ) >= 4
        for: 0s
        labels:
          severity: warning
        annotations:
          summary: etcd's leader keeps changing.
          description: "etcd cluster {{ $labels.etcd_cluster }} changed its leader {{ $value }} times in 15m."
          runbook: docs/runbooks.md#etcdlogleaderflapping
      - alert: EtcdLogNoSpace
        expr: |
          group by (cluster, etcd_cluster) (
            etcd_log_alarm_active{job="log-exporter", alarm="no_space"} == 1
            or increase(etcd_log_apply_errors_total{job="log-exporter", reason="no_space"}[5m]) > 0
            or increase(etcd_log_events_total{job="log-exporter", event="no_space"}[5m]) > 0
          )
        for: 0s
        labels:
          severity: critical
        annotations:
          summary: etcd is out of space and refuses writes.
          description: "etcd cluster {{ $labels.etcd_cluster }} has reached its quota. It refuses writes until space is freed and the alarm is disarmed."
          runbook: docs/runbooks.md#etcdlognospace
      - alert: EtcdLogCorruption
        expr: |
          group by (cluster, etcd_cluster) (
            etcd_log_alarm_active{job="log-exporter", alarm="corrupt"} == 1
            or increase(etcd_log_apply_errors_total{job="log-exporter", reason="corrupt"}[1h]) > 0
            or increase(etcd_log_events_total{job="log-exporter", event="corruption"}[1h]) > 0
          )
        for: 0s
        labels:
          severity: critical
        annotations:
          summary: etcd found corrupt data.
          description: "The members of etcd cluster {{ $labels.etcd_cluster }} disagree about their data, or one has a damaged file."
          runbook: docs/runbooks.md#etcdlogcorruption
      - alert: EtcdLogCrashed
        expr: |
          max by (cluster, etcd_cluster, instance, source) (increase(etcd_log_events_total{job="log-exporter", event="crash"}[30m])) > 0
        for: 0s
        labels:
          severity: warning
        annotations:
          summary: An etcd member crashed.
          description: "{{ $labels.source }} on {{ $labels.instance }} logged a panic or a fatal error in the last 30m."
          runbook: docs/runbooks.md#etcdlogcrashed
      - alert: EtcdLogRestarting
        expr: |
          max by (cluster, etcd_cluster, instance, source) (changes(etcd_log_events_total{job="log-exporter", event="start"}[30m])) >= 4
        for: 0s
        labels:
          severity: warning
        annotations:
          summary: An etcd member keeps restarting.
          description: "{{ $labels.source }} on {{ $labels.instance }} started at least {{ $value }} times in 30m."
          runbook: docs/runbooks.md#etcdlogrestarting
      - alert: EtcdLogClockDrift
        expr: |
          max by (cluster, etcd_cluster) (increase(etcd_log_events_total{job="log-exporter", event="clock_drift"}[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The clocks of etcd's members differ.
          description: "Two members of etcd cluster {{ $labels.etcd_cluster }} have clocks over a second apart."
          runbook: docs/runbooks.md#etcdlogclockdrift
  - name: etcd-log.exporter
    rules:
      - alert: EtcdLogExporterDown
        expr: |
          up{job="log-exporter"} == 0 or absent(up{job="log-exporter"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: etcd's log is not being watched.
          description: "Prometheus {{ with $labels.instance }}cannot scrape the log exporter on {{ . }}{{ else }}has no log exporter to scrape{{ end }}. etcd itself may be well."
          runbook: docs/runbooks.md#etcdlogexporterdown
      - alert: EtcdLogExporterBlind
        expr: |
          group by (cluster, etcd_cluster, instance) (
            etcd_log_exporter_files_followed{job="log-exporter"} == 0
            or etcd_log_exporter_files_unreadable{job="log-exporter"} > 0
            or etcd_log_exporter_sources_without_files{job="log-exporter"} > 0
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The log exporter cannot read etcd's log.
          description: "On {{ $labels.instance }}, an etcd log is missing or may not be opened."
          runbook: docs/runbooks.md#etcdlogexporterblind
      - alert: EtcdLogExporterBehind
        expr: |
          max by (cluster, etcd_cluster, instance) (etcd_log_exporter_unread_bytes{job="log-exporter"}) > 1048576
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The log exporter is falling behind.
          description: "On {{ $labels.instance }}, {{ $value | humanize1024 }}B of etcd's log are not yet counted."
          runbook: docs/runbooks.md#etcdlogexporterbehind
      - alert: EtcdLogExporterCannotSave
        expr: |
          max by (cluster, etcd_cluster, instance) (increase(etcd_log_exporter_state_save_failures_total{job="log-exporter"}[15m])) > 0
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: The log exporter cannot save its state.
          description: "On {{ $labels.instance }}, the state file cannot be written, so a restart may reset the counters and miss lines."
          runbook: docs/runbooks.md#etcdlogexportercannotsave
