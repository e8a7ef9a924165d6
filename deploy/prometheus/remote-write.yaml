# For each cluster's own Prometheus: keeps the detail and the alerting local, and sends only the summary.
global:
  external_labels:
    cluster: eu-1
rule_files: [alerts.yaml, recording-rules.yaml]
remote_write:
  - url: https://metrics.example.com/api/v1/write
    write_relabel_configs:
      - action: keep
        source_labels: [__name__, job]
        regex: etcd_cluster:etcd_log_.*|up;log-exporter
