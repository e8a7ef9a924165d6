"""The labels that a real Prometheus gives under each of the ways to scrape."""

import re

import pytest

from tests.deploy.support import DEPLOY, read_yaml, render, slow_list
from tests.real.exporter import Exporter
from tests.real.process import wait_for
from tests.real.prometheus import Prometheus

DISCOVERED = {
    "__meta_kubernetes_namespace": "payments",
    "__meta_kubernetes_pod_name": "etcd-0",
    "__meta_kubernetes_pod_node_name": "node-1",
    "__meta_kubernetes_pod_container_port_name": "metrics",
}
ADDED_BY_OPERATOR = {"job": "ns/etcd-log-exporter", "pod": "x7k2p", "container": "c", "endpoint": "metrics"}


def from_monitor(monitor: dict) -> dict:
    """The scrape job that Prometheus Operator makes of a monitor."""

    def translate(steps):
        return [{re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in s.items()} for s in steps]

    (endpoint,) = monitor["spec"].get("podMetricsEndpoints") or monitor["spec"]["endpoints"]
    added = ADDED_BY_OPERATOR | ({"service": "s"} if monitor["kind"] == "ServiceMonitor" else {})
    first = [{"target_label": name, "replacement": value} for name, value in added.items()]
    return {
        "relabel_configs": first + translate(endpoint["relabelings"]),
        "metric_relabel_configs": translate(endpoint.get("metricRelabelings", [])),
    }


@pytest.fixture(scope="module")
def labels(tmp_path_factory) -> dict[str, list[dict]]:
    """For each way, the labels of one series of kops's two sources."""
    folder = tmp_path_factory.mktemp("labels")
    (plain,) = read_yaml(DEPLOY / "prometheus/scrape-kubernetes.yaml")["scrape_configs"]
    ways = {
        "pods": from_monitor(render(distribution="kops")["PodMonitor"]),
        "service": from_monitor(
            render(distribution="kops", monitor={"kind": "ServiceMonitor"})["ServiceMonitor"]
        ),
        "plain": {key: plain[key] for key in ("job_name", "relabel_configs", "metric_relabel_configs")},
        "static pod": from_monitor(read_yaml(DEPLOY / "sidecar/podmonitor-kubeadm.yaml")),
        "statefulset": from_monitor(read_yaml(DEPLOY / "sidecar/podmonitor-statefulset.yaml")),
    }
    logs = [folder / "etcd.log", folder / "etcd-events.log"]
    for log, took in zip(logs, ("1s", "2s"), strict=True):
        log.write_text(slow_list(took))

    with Exporter(folder, *logs) as exporter:
        jobs = [
            {
                "job_name": way,
                "static_configs": [{"targets": [exporter.address], "labels": {**DISCOVERED, "way": way}}],
                **settings,
            }
            for way, settings in ways.items()
        ]
        with Prometheus(folder, jobs) as prometheus:
            wait_for(lambda: prometheus.value("sum(up)") == len(ways), what="every target")
            found = [labels for labels, _ in prometheus.query("etcd_log_stalled_seconds_total * 1")]
    found.sort(key=lambda labels: labels["source"])
    return {
        way: [{k: v for k, v in s.items() if k != "way"} for s in found if s["way"] == way] for way in ways
    }


@pytest.mark.parametrize("way", ["pods", "service", "plain"])
def test_series_name_the_node_and_the_cluster_but_no_pod(labels, way):
    target = {"job": "log-exporter", "instance": "node-1"}
    assert labels[way] == [
        {**target, "source": "etcd", "etcd_cluster": "main"},
        {**target, "source": "etcd-events", "etcd_cluster": "main-events"},
    ]


@pytest.mark.parametrize(
    ("way", "instance", "cluster"), [("static pod", "node-1", "main"), ("statefulset", "etcd-0", "payments")]
)
def test_a_sidecars_series_name_what_lasts(labels, way, instance, cluster):
    expected = {"job": "log-exporter", "instance": instance, "source": "etcd", "etcd_cluster": cluster}
    assert labels[way][0] == expected


def test_the_stock_etcd_alerts_select_no_series(labels):
    assert {bool(re.fullmatch(".*etcd.*", s["job"])) for found in labels.values() for s in found} == {False}
