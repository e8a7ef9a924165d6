# What the `distribution` value stands for.
kubeadm:
  nodeRoles: [node-role.kubernetes.io/control-plane, node-role.kubernetes.io/etcd]
  logDirs: [/var/log/pods]
  sources:
    - paths: [/var/log/pods/kube-system_etcd-*/etcd/*.log]

rke2:
  # A server without this role runs no etcd.
  nodeRoles: [node-role.kubernetes.io/etcd]
  logDirs: [/var/log/pods]
  sources:
    - paths: [/var/log/pods/kube-system_etcd-*/etcd/*.log]

openshift:
  nodeRoles: [node-role.kubernetes.io/control-plane, node-role.kubernetes.io/master]
  logDirs: [/var/log/pods]
  sources:
    - paths: [/var/log/pods/openshift-etcd_etcd-*/etcd/*.log]
  podSecurityContext:
    runAsUser: 0  # conmon before 2.1.13 writes logs as 0600
    seLinuxOptions: {type: spc_t}

talos:
  nodeRoles: [node-role.kubernetes.io/control-plane]
  logDirs: [/var/log]
  sources:
    - {name: etcd, paths: [/var/log/etcd.log]}

kops:
  nodeRoles: [node-role.kubernetes.io/control-plane]
  logDirs: [/var/log]
  sources:
    - {name: etcd, paths: [/var/log/etcd.log]}
    - {name: etcd-events, paths: [/var/log/etcd-events.log]}
  # Sources that belong to another etcd cluster, and the suffix of its name.
  otherClusters:
    etcd-events: events

k3s:
  nodeRoles: [node-role.kubernetes.io/etcd]
  logDirs: [/var/log]
  sources:
    - {name: k3s, paths: [/var/log/k3s.log]}
  podSecurityContext:
    runAsUser: 0  # OpenRC creates the file as 0600
