image:
  repository: registry.example.com/etcd-log-exporter
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
imagePullSecrets: [{name: pull}]
state:
  type: emptyDir
tls:
  secretName: exporter-tls
  clientSecretName: prometheus-client
networkPolicy:
  enabled: true
monitor:
  kind: ServiceMonitor
