"""Prometheus's own linter accepts what the exporter writes."""

import subprocess

from tests.real.components import ROOT, need
from tests.real.exporter import Exporter, run

LOGS = ROOT / "examples" / "incident"


def complaints(page):
    assert "etcd_log_slow_applies_total{" in page
    command = [need("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=page, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def test_a_scrape_passes(tmp_path):
    with Exporter(tmp_path, "--from-start", LOGS) as exporter:
        assert complaints(exporter.scrape().text) == (0, "")


def test_the_metrics_command_passes():
    assert complaints(run("metrics", LOGS).stdout) == (0, "")
