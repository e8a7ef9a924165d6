tls:
  secretName: exporter-tls
