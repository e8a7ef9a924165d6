"""Prometheus metrics and incident reports from etcd's log."""

__version__ = "0.1.0"
