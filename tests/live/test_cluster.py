"""etcd's logs in, a Prometheus query out: the exporter agrees with etcd's own counters."""

import pytest

from tests.real.etcd import Cluster, load
from tests.real.exporter import Exporter
from tests.real.process import eventually_equal, wait_for
from tests.real.prometheus import Prometheus, job

RETRY = "waiting for ReadIndex response took too long"

# The exporter's metric, and etcd's own.
TWINS = {
    "etcd_log_slow_apply_duration_seconds_count": "etcd_server_slow_apply_total",
    "etcd_log_leader_changes_total": "etcd_server_leader_changes_seen_total",
    "etcd_log_heartbeat_delay_seconds_count": "etcd_server_heartbeat_send_failures_total",
    "etcd_log_has_leader": "etcd_server_has_leader",
    "etcd_log_is_leader": "etcd_server_is_leader",
}


def members_job(cluster):
    targets = [{"targets": [member.address], "labels": {"source": member.name}} for member in cluster.members]
    return {"job_name": "etcd", "static_configs": targets}


def by_source(prometheus, metric):
    return {labels["source"]: value for labels, value in prometheus.query(f"sum by (source) ({metric})")}


def logged_retries(cluster):
    return {member.name: member.log.read_text().count(RETRY) for member in cluster.members}


def freeze_the_leader(cluster):
    """Reads wait for it, which makes retries and slow applies, until the others elect a new one."""
    leader = cluster.leader()
    with load(*cluster.members * 4, interval=0.3), leader.paused():
        cluster.leader(among=cluster.others(leader))
    return any(logged_retries(cluster).values())


def disagreements(prometheus, cluster):
    found = {
        ours: (by_source(prometheus, ours), by_source(prometheus, theirs))
        for ours, theirs in TWINS.items()
        if prometheus.value(f"count(sum by (source) ({ours}) == on (source) {theirs})") != 3
    }
    retries = by_source(prometheus, "etcd_log_read_index_retries_total"), logged_retries(cluster)
    return found if retries[0] == retries[1] else {**found, "retries": retries}


@pytest.mark.parametrize("version", ["3.5", "3.4"], ids=["3.5-json", "3.4-text"])
def test_counts_equal_etcds_own_after_an_election(tmp_path, version):
    cluster = Cluster(tmp_path, version=version)
    exporter = Exporter(tmp_path / "exporter", tmp_path / "m*.log")
    prometheus = Prometheus(tmp_path / "prometheus", [job("logs", exporter.address), members_job(cluster)])
    # The exporter starts first, so it counts the logs from their first line, as etcd does.
    with exporter, prometheus, cluster:
        wait_for(lambda: freeze_the_leader(cluster), what="a ReadIndex retry")
        wait_for(lambda: (prometheus.value("min(etcd_server_leader_changes_seen_total)") or 0) >= 2)
        wait_for(lambda: prometheus.value("sum(etcd_server_slow_apply_total)"), what="a slow apply")

        eventually_equal(lambda: disagreements(prometheus, cluster), {})
        assert prometheus.value('sum(etcd_log_slow_applies_total{operation="get",resource="pods"})') > 0
    assert cluster.logs[0].read_text().startswith("{") == (version == "3.5")
