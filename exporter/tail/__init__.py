"""Finds log files and reads each byte of them once. Knows nothing of etcd's messages."""
