apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: etcd-log-exporter-static-pod
spec:
  namespaceSelector:
    matchNames: [kube-system]
  selector:
    matchLabels: {component: etcd, tier: control-plane}
  podMetricsEndpoints:
    - port: log-metrics
      interval: 30s
      relabelings:
        - {action: replace, targetLabel: job, replacement: log-exporter}
        - {action: replace, targetLabel: etcd_cluster, replacement: main}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
        - {action: labeldrop, regex: pod|container|endpoint}
