"""Plain counts, their snapshots and their rendering. Knows nothing of etcd."""
