"""The keys of a made-up Kubernetes cluster with the usual add-ons."""

from itertools import accumulate
from random import Random
from typing import NamedTuple


class Resource(NamedTuple):
    folder: str
    namespaced: bool


def _resources(weight: int, folders: str, *, namespaced: bool) -> dict[Resource, int]:
    return {Resource(f"/registry/{folder}", namespaced): weight for folder in folders.split()}


# With how often a slow request names each. Leases lead, as they do in real incidents.
WEIGHTS = {
    **_resources(120, "leases", namespaced=True),
    **_resources(30, "pods events", namespaced=True),
    **_resources(15, "minions namespaces masterleases", namespaced=False),
    **_resources(
        6,
        """configmaps secrets serviceaccounts services/endpoints services/specs endpointslices deployments
        replicasets daemonsets statefulsets jobs cronjobs""",
        namespaced=True,
    ),
    **_resources(
        2,
        """roles rolebindings persistentvolumeclaims ingress networkpolicies limitranges resourcequotas
        controllers controllerrevisions poddisruptionbudgets horizontalpodautoscalers podtemplates
        cert-manager.io/certificates cert-manager.io/issuers cilium.io/ciliumendpoints
        cilium.io/ciliumnetworkpolicies gateway.networking.k8s.io/gateways
        gateway.networking.k8s.io/httproutes monitoring.coreos.com/servicemonitors
        monitoring.coreos.com/prometheusrules source.toolkit.fluxcd.io/gitrepositories
        helm.toolkit.fluxcd.io/helmreleases argoproj.io/applications""",
        namespaced=True,
    ),
    **_resources(
        2,
        """clusterroles clusterrolebindings csinodes csidrivers storageclasses persistentvolumes
        volumeattachments priorityclasses flowschemas certificatesigningrequests
        mutatingwebhookconfigurations validatingwebhookconfigurations cilium.io/ciliumnodes
        apiextensions.k8s.io/customresourcedefinitions apiregistration.k8s.io/apiservices""",
        namespaced=False,
    ),
}
_RESOURCES = list(WEIGHTS)
_CUMULATIVE = list(accumulate(WEIGHTS.values()))
_NAMESPACES = ("kube-system", "kube-node-lease", "default", "monitoring", "flux-system", "shop", "payments")
_APPS = ("web", "api", "cilium", "coredns", "kube-scheduler", "node-exporter", "ingress-controller")


class Keys:
    """Draws from a few thousand objects or, if `distinct`, never gives the same key twice."""

    def __init__(self, random: Random, *, distinct: bool) -> None:
        self._random = random
        self._distinct = distinct
        self._names = [self._new_name() for _ in range(300)]

    def single(self) -> str:
        resource = self._resource()
        name = self._new_name() if self._distinct else self._random.choice(self._names)
        namespace = f"{self._random.choice(_NAMESPACES)}/" if resource.namespaced else ""
        return f"{resource.folder}/{namespace}{name}"

    def probe(self) -> str:
        return self.single() if self._distinct else "/registry/health"

    def range(self) -> tuple[str, str]:
        resource = self._random.choice(_RESOURCES)
        folder = resource.folder
        if resource.namespaced and self._random.random() < 0.2:
            folder += f"/{self._random.choice(_NAMESPACES)}"
        page_start = self._new_name() if self._distinct else ""
        return f"{folder}/{page_start}", f"{folder}0"

    def _resource(self) -> Resource:
        return self._random.choices(_RESOURCES, cum_weights=_CUMULATIVE)[0]

    def _new_name(self) -> str:
        return f"{self._random.choice(_APPS)}-{self._random.getrandbits(56):014x}"
