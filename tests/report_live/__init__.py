"""Tests of report, backfill and the pages that need etcd, Prometheus or Chromium."""
