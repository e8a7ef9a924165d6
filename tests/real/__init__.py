"""Runs real programs for tests: etcd, Prometheus, kube-apiserver and the exporter itself."""
