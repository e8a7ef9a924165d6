"""The kubeadm patch and the StatefulSet."""

import json
import os
import signal
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.deploy.support import DEPLOY, read_yaml, run, schema, slow_list
from tests.real.etcd import EVERY_APPLY_IS_SLOW, Cluster
from tests.real.exporter import Exporter, exporter_command
from tests.real.process import Process, free_port, wait_for
from tests.real.web import fetch

SIDECAR = DEPLOY / "sidecar"


@pytest.fixture(scope="module")
def static_pod(tmp_path_factory) -> dict:
    """etcd's manifest as real kubeadm writes it with the patch."""
    folder = tmp_path_factory.mktemp("kubeadm")
    # With all of these given, kubeadm asks neither the network nor a container runtime.
    settings = [
        {
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": "192.0.2.1"},
            "nodeRegistration": {"name": "node-1", "criSocket": f"unix://{folder}/none.sock"},
            "patches": {"directory": str(SIDECAR / "kubeadm")},
        },
        {
            "kind": "ClusterConfiguration",
            "kubernetesVersion": run("kubeadm", "version", "--output=short").strip(),
            "certificatesDir": str(folder / "pki"),
            "etcd": {"local": {"dataDir": str(folder / "data")}},
        },
    ]
    config = folder / "kubeadm.yaml"
    config.write_text(yaml.safe_dump_all({"apiVersion": "kubeadm.k8s.io/v1beta4", **s} for s in settings))
    arguments = ["init", "phase", "etcd", "local", "--dry-run", f"--config={config}"]
    run("kubeadm", *arguments, env={"KUBEADM_INIT_DRYRUN_DIR": str(folder)})
    return read_yaml(next(folder.rglob("etcd.yaml")))


def test_etcd_stays_first_and_the_sidecar_has_no_probe(static_pod):
    etcd, sidecar = static_pod["spec"]["containers"]
    assert (etcd["name"], sidecar["name"]) == ("etcd", "log-exporter")
    assert [key for key in sidecar if key.endswith("Probe")] == []
    assert "initContainers" not in static_pod["spec"]


def test_the_static_pod_is_accepted_as_a_mirror_pod(apiserver, static_pod):
    # Admission holds a mirror pod to a static pod's rule: no Secret, ConfigMap or service account.
    metadata = {**static_pod["metadata"], "annotations": {"kubernetes.io/config.mirror": "x"}}
    pod = {**static_pod, "metadata": metadata, "spec": {**static_pod["spec"], "nodeName": "node-1"}}
    assert (
        apiserver.kubectl("create", "--validate=strict", "-f-", stdin=json.dumps(pod)) == "pod/etcd created\n"
    )


def test_the_sidecars_container_outlives_the_exporter(tmp_path):
    sidecar = read_yaml(SIDECAR / "kubeadm/etcd+json.yaml")[0]["value"]
    log = tmp_path / "kube-system_etcd-node-1_0a1b/etcd/0.log"
    log.parent.mkdir(parents=True)
    log.write_text(f"2026-01-05T10:00:00.1Z stderr F {slow_list()}")
    address = f"127.0.0.1:{free_port()}"
    env = {item["name"]: item["value"].replace("/var/log/pods", str(tmp_path)) for item in sidecar["env"]}
    env["ETCD_LOG_EXPORTER_WEB_LISTEN_ADDRESS"] = address
    env["PATH"] = f"{Path(exporter_command()[0]).parent}:{os.environ['PATH']}"
    script = sidecar["args"][0].replace("sleep 10", "sleep 0.1")

    with Process([*sidecar["command"], script], tmp_path / "out", env=env) as shell:

        def serving() -> list[str]:
            children = Path(f"/proc/{shell.pid}/task/{shell.pid}/children").read_text().split()
            return children if 'source="etcd-node-1"' in fetch(f"http://{address}/metrics").text else []

        (first,) = shell.wait_for(serving)
        os.kill(int(first), signal.SIGKILL)
        shell.wait_for(lambda: serving() not in ([], [first]), what="a second exporter")
        (second,) = serving()
        assert shell.stop() == 0
    assert not Path(f"/proc/{second}").exists()


def test_the_statefulset_is_accepted_under_the_restricted_policy(apiserver):
    apiserver.kubectl("create", "namespace", "store")
    apiserver.kubectl("label", "namespace", "store", "pod-security.kubernetes.io/warn=restricted")
    options = ["--namespace=store", "--validate=strict", "--warnings-as-errors"]
    assert apiserver.kubectl("apply", *options, "-f", SIDECAR / "statefulset.yaml").count("created") == 2


@pytest.mark.parametrize("name", ["kubeadm", "statefulset"])
def test_a_sidecars_monitor_is_accepted(apiserver, name):
    path = SIDECAR / f"podmonitor-{name}.yaml"
    jsonschema.validate(read_yaml(path)["spec"], schema("PodMonitor"))
    assert "created" in apiserver.kubectl("apply", "-f", path)


def test_the_statefulsets_log_flags_feed_its_sidecar(tmp_path):
    _, statefulset = yaml.safe_load_all((SIDECAR / "statefulset.yaml").read_text())
    etcd, sidecar = (
        [argument.replace("/var/log/etcd", str(tmp_path)) for argument in container["args"]]
        for container in statefulset["spec"]["template"]["spec"]["containers"]
    )
    flags = [flag for flag in etcd if "log-" in flag]
    with (
        Exporter(tmp_path, *sidecar[1:]) as exporter,
        Cluster(tmp_path, size=1, flags=[*flags, EVERY_APPLY_IS_SLOW]) as cluster,
    ):
        cluster.members[0].put("/registry/pods/default/web")
        labels = {"source": "etcd", "operation": "put", "resource": "pods"}
        assert wait_for(lambda: exporter.value("etcd_log_slow_applies_total", **labels)) == 1
