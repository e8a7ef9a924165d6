apiVersion: 1
providers:
  - name: etcd-log
    type: file
    options: {path: /etc/grafana/dashboards}
