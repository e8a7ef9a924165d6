"""Each line counts once through etcd's own --enable-log-rotation."""

import json
import time

import pytest

from tests.real.etcd import EVERY_APPLY_IS_SLOW, Cluster
from tests.real.exporter import Exporter
from tests.real.process import eventually_equal

# A slow apply logs its key, so 150 of these fill three of etcd's smallest (1 MB) files.
LONG_KEY = "/registry/pods/default/" + "x" * 22_000
PUTS = 150


@pytest.mark.parametrize("compress", [False, True], ids=["plain", "compressed"])
@pytest.mark.parametrize("pattern", ["etcd.log", "*.log"])
def test_no_line_is_lost_or_doubled(tmp_path, pattern, compress):
    log = tmp_path / "log" / "etcd.log"
    log.parent.mkdir()
    log.touch()
    flags = [
        EVERY_APPLY_IS_SLOW,
        f"--log-outputs={log}",
        "--enable-log-rotation",
        f"--log-rotation-config-json={json.dumps({'maxsize': 1, 'compress': compress})}",
    ]
    cluster = Cluster(tmp_path, size=1, flags=flags)
    (member,) = cluster.members
    with Exporter(tmp_path / "exporter", log.with_name(pattern)) as exporter, cluster:
        for _ in range(PUTS):
            member.put(LONG_KEY)
            time.sleep(0.015)  # under 100 a second, where etcd's logger starts to drop lines

        eventually_equal(lambda: exporter.value("etcd_log_slow_applies_total", resource="pods"), PUTS)
        exporter.restart()
        scrape = exporter.scrape()
        assert scrape.value("etcd_log_slow_applies_total", source="etcd", resource="pods") == PUTS
        assert scrape.value("etcd_log_slow_applies_total") == member.metrics().value(
            "etcd_server_slow_apply_total"
        )
    assert len(list(log.parent.glob("etcd-*.log.gz" if compress else "etcd-*.log"))) >= 2
