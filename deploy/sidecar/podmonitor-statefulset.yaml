apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: etcd-log-exporter-statefulset
spec:
  selector:
    matchLabels: {app: etcd}
  podMetricsEndpoints:
    - port: log-metrics
      interval: 30s
      relabelings:
        - {action: replace, targetLabel: job, replacement: log-exporter}
        - {action: replace, targetLabel: etcd_cluster, sourceLabels: [__meta_kubernetes_namespace]}
        # Here the pod's name is what lasts: a member can move to another node.
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
        - {action: labeldrop, regex: pod|container|endpoint}
