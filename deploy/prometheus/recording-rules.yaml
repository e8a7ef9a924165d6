# A few series for each etcd cluster, for views across a fleet. No alert or panel depends on them.
groups:
  - name: etcd-log.fleet
    rules:
      - record: etcd_cluster:etcd_log_stalled_seconds:max_rate5m
        expr: max by (cluster, etcd_cluster) (clamp_max(rate(etcd_log_stalled_seconds_total[5m]), 1))

      - record: etcd_cluster:etcd_log_slow_applies:rate5m
        expr: |
          sum by (cluster, etcd_cluster) (rate(etcd_log_slow_apply_duration_seconds_count[5m]))
          + sum by (cluster, etcd_cluster) (rate(etcd_log_sampled_out_total{event="slow_apply"}[5m]))

      - record: etcd_cluster:etcd_log_read_index_retries:max_rate5m
        expr: max by (cluster, etcd_cluster) (rate(etcd_log_read_index_retries_total[5m]))

      - record: etcd_cluster:etcd_log_slow_fdatasync_seconds:max_rate5m
        expr: max by (cluster, etcd_cluster) (rate(etcd_log_slow_fdatasync_duration_seconds_sum[5m]))

      # Every member counts the same election.
      - record: etcd_cluster:etcd_log_leader_changes:max_increase1h
        expr: max by (cluster, etcd_cluster) (increase(etcd_log_leader_changes_total[1h]))

      - record: etcd_cluster:etcd_log_members:count
        expr: count by (cluster, etcd_cluster) (etcd_log_stalled_seconds_total)
