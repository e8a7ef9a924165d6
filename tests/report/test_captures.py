"""Verdicts on logs captured from real clusters."""

import pytest

from tests.report.logs import EXAMPLE, blame, corpus, evidence

FAULTS = {
    "3.5.30-slow-disk": ("member_stall", "m3"),
    "3.4.23-capnslog-slow-disk": ("member_stall", "m3"),
    "3.5.30-slow-disk-follower": ("member_stall", "m1"),
    "3.5.30-cpu-starved": ("member_stall", "m1"),
    "3.5.30-burst-default": ("member_stall", "m2"),
    "3.5.30-kube-slow-disk": ("member_stall", None),
    "3.5.30-slow-network": ("network", None),
    "3.5.30-large-list": ("expensive_request", "m2"),
    "3.5.30-leader-churn": ("leadership", None),
    "3.4.23-capnslog-leader-churn": ("leadership", None),
    "3.5.30-quorum-loss": ("leadership", None),
    "3.4.23-capnslog-burst-default": ("undetermined", None),
    "3.5.30-baseline": ("none", None),
    "3.5.30-burst": ("none", None),
    "3.5.30-maintenance": ("none", None),
    "3.4.23-zap-maintenance": ("none", None),
    "3.4.23-capnslog-maintenance": ("none", None),
}


def test_the_example_has_two_slow_disks_and_a_frozen_leader(report):
    found = report(EXAMPLE)
    assert blame(found) == ("member_stall", "m2")
    assert [blame(each) for each in found["episodes"]] == [
        *[("member_stall", "m2")] * 2,
        ("leadership", None),
    ]


@pytest.mark.parametrize("fault", FAULTS)
def test_injected_fault(report, fault):
    assert blame(report(corpus("faults", fault))) == FAULTS[fault]


@pytest.mark.parametrize("fault", FAULTS)
def test_one_log_blames_neither_the_network_nor_a_healthy_member(report, fault):
    cause, source = FAULTS[fault]
    for log in corpus("faults", fault).glob("*.log"):
        alone = blame(report(log))
        assert alone[0] != "network"
        assert alone[1] in (None, source) or (cause, source) == ("member_stall", None)


def test_the_large_list_is_named(report):
    assert "secrets" in evidence(report(corpus("faults", "3.5.30-large-list")))


def test_a_starved_cpu_is_not_called_a_disk(report):
    assert "disk or CPU" in report(corpus("faults", "3.5.30-cpu-starved"))["verdict"]["headline"]


def test_a_wal_stall_in_production_is_called_a_disk(report):
    found = report(corpus("public", "rke-3.4-wal-stall-*"))
    assert blame(found) == ("member_stall", "rke-3.4-wal-stall-2")
    assert "points to the disk" in evidence(found)


def test_a_single_members_slow_reads_mostly_waited(report):
    found = report(corpus("kubeadm", "node-2.log"))
    steps = found["sources"][0]["step_seconds"]["reads"]
    assert blame(found) == ("member_stall", "node-2")
    assert round(steps["read_agreement"] / sum(steps.values()), 2) == 0.89
