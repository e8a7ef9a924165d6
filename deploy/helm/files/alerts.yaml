# The one source of the alerts. The chart fills each <placeholder> from its values, and
# deploy/prometheus/render-alerts.sh writes the result for a Prometheus without Helm.

- name: etcd-log.latency
  # One slow member makes its healthy peers wait too, so these name the cluster.
  rules:
    - alert: EtcdLogStalled
      expr: |
        max by (<cluster>) (clamp_max(rate(etcd_log_stalled_seconds_total{<job>}[<window>]), 1)) > <threshold>
      summary: etcd keeps requests waiting most of the time.
      description: >-
        A member of etcd cluster {{ $labels.etcd_cluster }} had a slow request outstanding for
        {{ $value | humanizePercentage }} of the last <window>.

    - alert: EtcdLogOftenStalled
      expr: |
        max by (<cluster>) (clamp_max(rate(etcd_log_stalled_seconds_total{<job>}[<window>]), 1)) > <threshold>
      summary: etcd often keeps requests waiting.
      description: >-
        A member of etcd cluster {{ $labels.etcd_cluster }} had a slow request outstanding for
        {{ $value | humanizePercentage }} of the last <window>.

    - alert: EtcdLogSlowApplies
      expr: |
        max by (<cluster>) (
          sum by (<member>) (rate(etcd_log_slow_apply_duration_seconds_count{<job>}[<window>]))
          + sum by (<member>) (rate(etcd_log_sampled_out_total{<job>, event="slow_apply"}[<window>]))
        ) > <threshold>
      summary: Many etcd requests are slow.
      description: >-
        A member of etcd cluster {{ $labels.etcd_cluster }} has {{ $value | printf "%.1f" }} slow requests
        a second, counting those that its logger dropped.

    - alert: EtcdLogReadIndexRetries
      expr: |
        max by (<cluster>) (rate(etcd_log_read_index_retries_total{<job>}[<window>])) > <threshold>
      summary: etcd reads are waiting for the leader's confirmation.
      description: >-
        A member of etcd cluster {{ $labels.etcd_cluster }} retries ReadIndex {{ $value | printf "%.2f" }}
        times a second. Each retry is 500 ms in which it served no linearizable read.

    - alert: EtcdLogExpensiveReads
      expr: |
        sum by (<cluster>) (
          rate(etcd_log_trace_step_seconds_total{<job>, operation="range", step=~"backend_read|filter"}[<window>])
        ) > <threshold>
      summary: A client keeps making large reads from etcd.
      description: >-
        etcd cluster {{ $labels.etcd_cluster }} spends {{ $value | printf "%.2f" }} seconds a second
        loading and sorting the results of slow reads.

- name: etcd-log.member
  # Only the member at fault logs these.
  rules:
    - alert: EtcdLogSlowSyncs
      # A sync is logged when it ends, so a disk that hangs for minutes leaves the short window empty.
      expr: |
        max by (<member>) (
          clamp_max(rate(etcd_log_slow_fdatasync_duration_seconds_sum{<job>}[<window>]), 1) > <threshold>
          or
          clamp_max(rate(etcd_log_slow_fdatasync_duration_seconds_sum{<job>}[10m]), 1) > <threshold>
          and rate(etcd_log_slow_fdatasync_duration_seconds_sum{<job>}[10m])
            / rate(etcd_log_slow_fdatasync_duration_seconds_count{<job>}[10m]) > 30
        )
      summary: An etcd member's disk is stalling.
      description: >-
        {{ $labels.source }} on {{ $labels.instance }} has lately spent {{ $value | humanizePercentage }} of its
        time in WAL syncs of over a second.

    - alert: EtcdLogRecurringSlowSyncs
      expr: |
        max by (<member>) (changes(etcd_log_slow_fdatasync_duration_seconds_count{<job>}[<window>])) >= <threshold>
      summary: An etcd member's disk stalls now and then.
      description: >-
        {{ $labels.source }} on {{ $labels.instance }} had new WAL syncs of over a second in
        {{ $value }} scrapes of the last <window>.

    - alert: EtcdLogLateHeartbeats
      expr: |
        max by (<member>) (rate(etcd_log_heartbeat_delay_seconds_count{<job>}[<window>])) > <threshold>
      summary: etcd's leader sends its heartbeats late.
      description: >-
        {{ $labels.source }} on {{ $labels.instance }} sends {{ $value | printf "%.1f" }} late heartbeats
        a second. Its disk or CPU is too slow for it to lead.

    - alert: EtcdLogSlowWrites
      expr: |
        sum by (<member>) (
          rate(etcd_log_slow_apply_duration_seconds_count{<job>, operation!~"get|list|count"}[<window>])
        ) > <threshold>
      summary: An etcd member is slow to apply writes.
      description: >-
        {{ $labels.source }} on {{ $labels.instance }} applies {{ $value | printf "%.2f" }} writes a second
        slowly. That time includes no wait for its peers.

- name: etcd-log.health
  rules:
    - alert: EtcdLogNoLeader
      # Any member, not all: a killed member logs nothing, so its gauge stays at 1.
      expr: |
        count by (<cluster>) (etcd_log_has_leader{<job>} == 0)
      summary: An etcd member has no leader.
      description: >-
        {{ $value }} member(s) of etcd cluster {{ $labels.etcd_cluster }} know no leader, and so serve
        no writes or linearizable reads.

    - alert: EtcdLogLeaderFlapping
      # A member's first leader after a start is no change. A backlog moves the counter only once.
      expr: |
        max by (<cluster>) (
          round(
            increase(etcd_log_leader_changes_total{<job>}[<window>])
            - ignoring (event) increase(etcd_log_events_total{<job>, event="start"}[<window>])
          )
          and changes(etcd_log_leader_changes_total{<job>}[<window>]) > 1
        ) >= <threshold>
      summary: etcd's leader keeps changing.
      description: etcd cluster {{ $labels.etcd_cluster }} changed its leader {{ $value }} times in <window>.

    - alert: EtcdLogNoSpace
      # etcd 3.6 logs no alarms, only the writes that it refuses.
      expr: |
        group by (<cluster>) (
          etcd_log_alarm_active{<job>, alarm="no_space"} == 1
          or increase(etcd_log_apply_errors_total{<job>, reason="no_space"}[<window>]) > 0
          or increase(etcd_log_events_total{<job>, event="no_space"}[<window>]) > 0
        )
      summary: etcd is out of space and refuses writes.
      description: >-
        etcd cluster {{ $labels.etcd_cluster }} has reached its quota. It refuses writes until space is
        freed and the alarm is disarmed.

    - alert: EtcdLogCorruption
      expr: |
        group by (<cluster>) (
          etcd_log_alarm_active{<job>, alarm="corrupt"} == 1
          or increase(etcd_log_apply_errors_total{<job>, reason="corrupt"}[<window>]) > 0
          or increase(etcd_log_events_total{<job>, event="corruption"}[<window>]) > 0
        )
      summary: etcd found corrupt data.
      description: >-
        The members of etcd cluster {{ $labels.etcd_cluster }} disagree about their data, or one has a
        damaged file.

    - alert: EtcdLogCrashed
      expr: |
        max by (<member>) (increase(etcd_log_events_total{<job>, event="crash"}[<window>])) > 0
      summary: An etcd member crashed.
      description: >-
        {{ $labels.source }} on {{ $labels.instance }} logged a panic or a fatal error in the last <window>.

    - alert: EtcdLogRestarting
      # A killed member logs no crash, only its next start.
      expr: |
        max by (<member>) (changes(etcd_log_events_total{<job>, event="start"}[<window>])) >= <threshold>
      summary: An etcd member keeps restarting.
      description: >-
        {{ $labels.source }} on {{ $labels.instance }} started at least {{ $value }} times in <window>.

    - alert: EtcdLogClockDrift
      expr: |
        max by (<cluster>) (increase(etcd_log_events_total{<job>, event="clock_drift"}[<window>])) > 0
      summary: The clocks of etcd's members differ.
      description: Two members of etcd cluster {{ $labels.etcd_cluster }} have clocks over a second apart.

- name: etcd-log.exporter
  rules:
    - alert: EtcdLogExporterDown
      expr: |
        up{<job>} == 0 or absent(up{<job>})
      summary: etcd's log is not being watched.
      description: >-
        Prometheus {{ with $labels.instance }}cannot scrape the log exporter on {{ . }}{{ else }}has no
        log exporter to scrape{{ end }}. etcd itself may be well.

    - alert: EtcdLogExporterBlind
      expr: |
        group by (<cluster>, instance) (
          etcd_log_exporter_files_followed{<job>} == 0
          or etcd_log_exporter_files_unreadable{<job>} > 0
          or etcd_log_exporter_sources_without_files{<job>} > 0
        )
      summary: The log exporter cannot read etcd's log.
      description: On {{ $labels.instance }}, an etcd log is missing or may not be opened.

    - alert: EtcdLogExporterBehind
      expr: |
        max by (<cluster>, instance) (etcd_log_exporter_unread_bytes{<job>}) > <threshold>
      summary: The log exporter is falling behind.
      description: On {{ $labels.instance }}, {{ $value | humanize1024 }}B of etcd's log are not yet counted.

    - alert: EtcdLogExporterCannotSave
      expr: |
        max by (<cluster>, instance) (increase(etcd_log_exporter_state_save_failures_total{<job>}[<window>])) > 0
      summary: The log exporter cannot save its state.
      description: >-
        On {{ $labels.instance }}, the state file cannot be written, so a restart may reset the counters
        and miss lines.
