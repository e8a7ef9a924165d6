"""Verdicts on faults injected into real clusters, in etcd's JSON and text formats."""

import time

import pytest

from tests.real.etcd import Cluster, load
from tests.report.logs import blame, report_on
from tests.report_live.faults import Links, throttled

FAULT_SECONDS = 6
# Or a fault soon after the start, or a busy machine, could end in an election and be another incident.
KEEP_THE_LEADER = ["--election-timeout=2500", "--initial-election-tick-advance=false"]

pytestmark = pytest.mark.parametrize("version", ["3.5", "3.4"])


@pytest.mark.parametrize(
    ("on_leader", "fault"),
    [
        (True, lambda member: member.slow_disk(0.4)),
        (False, lambda member: member.slow_disk(0.4)),
        (True, throttled),
    ],
    ids=["leader's disk", "follower's disk", "leader's CPU"],
)
def test_a_slow_member_is_found(tmp_path, version, on_leader, fault):
    with Cluster(tmp_path, version=version, flags=KEEP_THE_LEADER) as cluster, load(*cluster.members):
        leader = cluster.leader()
        sick = leader if on_leader else cluster.others(leader)[0]
        with fault(sick):
            time.sleep(FAULT_SECONDS)
    assert blame(report_on(tmp_path, *cluster.logs)) == ("member_stall", sick.name)


def test_slow_links_are_the_network(tmp_path, version):
    cluster = Cluster(tmp_path, version=version, flags=KEEP_THE_LEADER)
    links = Links(cluster)
    with links.running(), cluster, load(*cluster.members):
        links.delay = dict.fromkeys(cluster.members, 0.15)
        time.sleep(2 * FAULT_SECONDS)
    assert blame(report_on(tmp_path, *cluster.logs)) == ("network", None)


def test_a_killed_leader_is_leadership(tmp_path, version):
    with Cluster(tmp_path, version=version) as cluster, load(*cluster.members):
        leader = cluster.leader()
        leader.process.kill()
        cluster.leader(among=cluster.others(leader)).get("/after")
    assert blame(report_on(tmp_path, *cluster.logs)) == ("leadership", None)
