"""Stages one incident on real etcd, watched by exporters, Prometheus and Alertmanager."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from tests.deploy.support import CHART, DEPLOY, read_yaml, render, run, write_yaml
from tests.real.components import need
from tests.real.etcd import Cluster, Member, load
from tests.real.exporter import Exporter
from tests.real.process import Process, free_port, wait_for
from tests.real.prometheus import Prometheus
from tests.real.web import fetch


@dataclass
class Incident:
    prometheus: Prometheus
    calm: float  # when Prometheus had scraped every exporter, and etcd had not started
    culprit: Member
    notifications: list[dict]  # what the webhook had been sent while the disk was slow
    inhibited: set[str]


@contextmanager
def webhook() -> Iterator[tuple[str, list[dict]]]:
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()


@contextmanager
def alertmanager(folder: Path, url: str) -> Iterator[str]:
    """The example configuration, with shorter waits and a webhook behind each receiver."""
    config = read_yaml(DEPLOY / "alertmanager/alertmanager.yaml")
    config["route"] |= {"group_wait": "1s", "group_interval": "1s"}
    for receiver in config["receivers"]:
        receiver["webhook_configs"] = [{"url": url}]
    address = f"127.0.0.1:{free_port()}"
    command = [
        need("alertmanager"),
        f"--config.file={write_yaml(folder / 'alertmanager.yaml', config)}",
        f"--storage.path={folder / 'alertmanager'}",
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    ]
    with Process(command, folder / "alertmanager.out") as process:
        process.wait_for(lambda: fetch(f"http://{address}/-/ready").status == 200)
        yield address


def quick_rules(folder: Path) -> Path:
    """The chart's alerts with their own thresholds, and a minute shortened to four seconds."""
    alerts = read_yaml(CHART / "values.yaml")["alerts"]
    for settings in alerts.values():
        for key in settings.keys() & {"window", "for"}:
            if settings[key].endswith("m"):
                settings[key] = f"{4 * int(settings[key][:-1])}s"
    # Keep the order of the two pages even when a busy machine delays one.
    alerts["EtcdLogSlowSyncs"]["for"] = "4s"
    alerts["EtcdLogNoLeader"]["for"] = "1m"  # the first election is not shortened
    return write_yaml(folder / "alerts.yaml", render(alerts=alerts)["PrometheusRule"]["spec"])


def inhibited_alerts(address: str) -> set[str]:
    alerts = json.loads(fetch(f"http://{address}/api/v2/alerts").text)
    return {alert["labels"]["alertname"] for alert in alerts if alert["status"]["inhibitedBy"]}


def maintain(cluster: Cluster) -> None:
    """The rest of what the dashboard shows: a failed request, maintenance and an election."""
    leader = cluster.leader()
    revision = leader.put("/registry/pods/default/last")["header"]["revision"]
    leader.call("kv/compaction", {"revision": revision, "physical": True})
    run("etcdctl", f"--endpoints={leader.url}", "--command-timeout=60s", "defrag")
    fetch(f"{leader.url}/v3/lease/revoke", b'{"ID": 1}')
    with load(*cluster.others(leader)), leader.paused():
        cluster.leader(among=cluster.others(leader))


@contextmanager
def stage(folder: Path) -> Iterator[Incident]:
    """Only Prometheus and the exporters are still running inside `with`."""
    # A long election timeout keeps the slow member in the lead, and a busy machine from electing.
    cluster = Cluster(folder, flags=["--election-timeout=3000"])
    with ExitStack() as lasting, ExitStack() as passing:
        url, received = passing.enter_context(webhook())
        manager = passing.enter_context(alertmanager(folder, url))
        targets = []
        for member in cluster.members:
            member.log.touch()
            exporter = lasting.enter_context(Exporter(folder / member.name, member.log))
            labels = {"instance": f"node-{member.name}", "etcd_cluster": "main"}
            targets.append({"targets": [exporter.address], "labels": labels})
        job = {"job_name": "log-exporter", "static_configs": targets}
        rules = [quick_rules(folder), DEPLOY / "prometheus/recording-rules.yaml"]
        prometheus = lasting.enter_context(
            Prometheus(folder, [job], rule_files=rules, alertmanagers=[manager])
        )
        wait_for(lambda: prometheus.value("count(etcd_log_stalled_seconds_total)") == 3, what="every source")
        calm = time.time()

        passing.enter_context(cluster)
        culprit = cluster.leader()
        with load(*cluster.members), culprit.slow_disk():
            wait_for(lambda: "EtcdLogStalled" in inhibited_alerts(manager), 180, "the stall alert", 0.5)
            wait_for(lambda: any(sent["receiver"] == "pager" for sent in received), what="a page")
            result = Incident(prometheus, calm, culprit, list(received), inhibited_alerts(manager))
        maintain(cluster)
        passing.close()
        yield result
