"""The metrics at the log's own times, as OpenMetrics for promtool."""
