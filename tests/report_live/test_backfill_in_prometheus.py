"""`backfill`, through promtool, into a real Prometheus."""

import subprocess
from datetime import datetime

import pytest

from tests.deploy.test_dashboard import DASHBOARD, expand
from tests.real.components import need
from tests.real.exporter import run
from tests.real.prometheus import Prometheus
from tests.real.scrape import Scrape
from tests.report.logs import EXAMPLE, corpus, report_on


def series(name, labels):
    """Prometheus stores no empty label."""
    added = ("__name__", "job", "instance")
    return name, frozenset(pair for pair in labels.items() if pair[1] and pair[0] not in added)


@pytest.mark.parametrize(
    "find", [lambda: EXAMPLE, lambda: corpus("kubeadm", "node-2.log")], ids=["example", "kubeadm"]
)
def test_it_ends_on_the_values_of_metrics_at_the_logs_own_date(tmp_path, find):
    logs = find()
    samples = tmp_path / "samples.om"
    samples.write_text(run("backfill", logs).stdout)
    blocks = [need("promtool"), "tsdb", "create-blocks-from", "openmetrics", samples, tmp_path / "data"]
    subprocess.run(blocks, check=True, capture_output=True)
    scrape = Scrape(run("metrics", logs).stdout)
    sources = report_on(tmp_path, logs)["sources"]
    first = min(datetime.fromisoformat(each["first"]).timestamp() for each in sources)
    last = max(datetime.fromisoformat(each["last"]).timestamp() for each in sources)

    with Prometheus(tmp_path, flags=["--storage.tsdb.retention.time=100y"]) as prometheus:
        stored = prometheus.query('{__name__=~".+"}', time=last + 15)
        stored = [(labels, value) for labels, value in stored if value or "leader_id" not in labels]
        lines_before = prometheus.value("sum(etcd_log_lines_total)", time=first - 0.001)
        queries = [each["expr"] for panel in DASHBOARD["panels"] for each in panel.get("targets", ())]
        stalls = [
            expand(query.replace("$__rate_interval", "1m"))
            for query in queries
            if "etcd_log_stalled_seconds_total" in query
        ]
        drawn = [bool(prometheus.query(query, time=last)) for query in stalls]
        long_before = prometheus.query('{__name__=~".+"}', time=first - 60)

    assert {series(labels["__name__"], labels): value for labels, value in stored} == {
        series(sample.name, sample.labels): sample.value
        for family in scrape.families
        for sample in family.samples
    }
    assert (lines_before, long_before) == (0, [])
    assert set(drawn) == {True}
