monitor: {enabled: false}
prometheusRule: {enabled: false}
dashboard: {enabled: false}
tolerations: []
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: example.com/etcd, operator: In, values: ["true"]}]
