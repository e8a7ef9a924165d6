from collections.abc import Iterator

import pytest

from tests.deploy.incident import Incident, stage
from tests.deploy.support import OPERATOR_KINDS
from tests.real.apiserver import ApiServer
from tests.real.etcd import Cluster
from tests.real.process import wait_for

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def definition(kind: str) -> dict:
    """A CRD that admits any fields. Tests check those against the operator's types."""
    plural = f"{kind.lower()}s"
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": anything}],
        },
    }


@pytest.fixture(scope="module")
def apiserver(tmp_path_factory) -> Iterator[ApiServer]:
    """A real API server that knows Prometheus Operator's kinds."""
    folder = tmp_path_factory.mktemp("kubernetes")
    with Cluster(folder, size=1) as etcd, ApiServer(folder, etcd.urls) as server:
        for kind in OPERATOR_KINDS:
            assert server.request("POST", DEFINITIONS, definition(kind)).status == 201

        def served() -> bool:
            listing = server.request("GET", "/apis/monitoring.coreos.com/v1").text
            return all(kind in listing for kind in OPERATOR_KINDS)

        wait_for(served, what="the CRDs")
        yield server


@pytest.fixture(scope="package")
def incident(tmp_path_factory) -> Iterator[Incident]:
    with stage(tmp_path_factory.mktemp("incident")) as staged:
        yield staged
