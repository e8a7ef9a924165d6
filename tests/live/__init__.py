"""The exporter as a real process, among the real programs that it works with."""
