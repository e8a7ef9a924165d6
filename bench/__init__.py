"""Measures the exporter beside mtail: `python -m bench`."""
