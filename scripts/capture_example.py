"""Captures the example logs: `python -m scripts.capture_example` (about a minute).

Three real etcd 3.5 members serve a real kube-apiserver. The leader's disk is slowed twice, then the
leader is frozen until the others elect a new one. The first leader's log becomes examples/etcd.log.
"""

import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.real.apiserver import ApiServer
from tests.real.background import Client, repeating
from tests.real.components import ROOT
from tests.real.etcd import Cluster
from tests.real.process import wait_for

EXAMPLES = ROOT / "examples"
CORE = "/api/v1/namespaces/default"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
WIDGETS = "/apis/example.com/v1/namespaces/default/widgets"
NODES = ("node-1", "node-2", "node-3")

WIDGET_DEFINITION = {
    "metadata": {"name": "widgets.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
        ],
    },
}


def named(name: str, **fields) -> dict:
    return {"metadata": {"name": name}, **fields}


def pod(name: str) -> dict:
    return named(name, spec={"containers": [{"name": "web", "image": "web:1"}]})


def touch(number: int) -> dict:
    return {"metadata": {"annotations": {"example.com/tick": str(number)}}}


def populate(api: ApiServer) -> None:
    def create(path: str, body: dict) -> None:
        wait_for(lambda: api.request("POST", path, body).status == 201, what=path)

    create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", WIDGET_DEFINITION)
    create(WIDGETS, named("blue", apiVersion="example.com/v1", kind="Widget"))
    create(f"{CORE}/serviceaccounts", named("default"))
    create(f"{CORE}/configmaps", named("settings", data={"motd": "hello " * 500}))
    for node in NODES:
        create("/api/v1/nodes", named(node))
        create(LEASES, named(node))
    for number in range(40):
        create(f"{CORE}/pods", pod(f"web-{number}"))


def clients(api: ApiServer) -> Iterator[Client]:
    """What kubelets and controllers would ask, each with the pause between its rounds."""

    def renew(path: str, number: int) -> None:
        api.request("GET", path)
        api.request("PATCH", path, touch(number))

    def run_job(number: int) -> None:
        api.request("POST", f"{CORE}/pods", pod(f"job-{number}"))
        api.request("DELETE", f"{CORE}/pods/job-{number}")

    for node in NODES:
        yield 0.7, partial(renew, f"{LEASES}/{node}")
    yield 1.5, partial(renew, f"/api/v1/nodes/{NODES[0]}")
    yield 1.5, partial(renew, f"{WIDGETS}/blue")
    yield 2, partial(renew, f"{CORE}/configmaps/settings")
    yield 1, run_job
    yield 1, lambda _: api.request("GET", "/api/v1/pods?limit=500")
    yield 2, lambda _: api.request("GET", "/livez")


def capture(folder: Path) -> None:
    # Without a cache of pods, their lists reach etcd.
    flags = ["--etcd-compaction-interval=20s", "--watch-cache-sizes=pods#0"]
    with Cluster(folder) as cluster, ApiServer(folder / "api", cluster.urls, flags) as api:
        populate(api)
        sick = cluster.leader()
        with repeating(clients(api)):
            for delay, seconds in ((0.25, 8), (1.2, 12)):
                time.sleep(6)
                with sick.slow_disk(delay):
                    time.sleep(seconds)
            time.sleep(6)
            leader = cluster.leader()
            with leader.paused():
                cluster.leader(among=cluster.others(leader))
                time.sleep(1)
            time.sleep(8)
        (EXAMPLES / "incident").mkdir(parents=True, exist_ok=True)
        for log in cluster.logs:
            shutil.copyfile(log, EXAMPLES / "incident" / log.name)
        shutil.copyfile(EXAMPLES / "incident" / sick.log.name, EXAMPLES / "etcd.log")
        print(f"{sick.name} had the slow disk; {leader.name} was frozen")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        capture(Path(scratch))
