"""The units. No systemd runs here, so their commands are started as systemd would start them."""

import json
import os
import shlex
from pathlib import Path

import pytest

from tests.deploy.support import DEPLOY, append, attempt, slow_list
from tests.real.exporter import exporter_command
from tests.real.process import Process, free_port, wait_for
from tests.real.scrape import Scrape
from tests.real.web import fetch

FILE_UNIT = "etcd-log-exporter.service"
JOURNAL_UNIT = "etcd-log-exporter-journal.service"
APPLIES = "etcd_log_slow_applies_total"


def local_text(name: str, folder: Path) -> str:
    text = (DEPLOY / "systemd" / name).read_text().replace("/var/log/etcd", str(folder))
    return text.replace("/opt/etcd-log-exporter/bin/etcd-log-exporter", exporter_command()[0])


def start(name: str, folder: Path) -> tuple[Process, str]:
    lines = local_text(name, folder).replace("\\\n", " ").splitlines()
    settings = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
    address = f"127.0.0.1:{free_port()}"
    env = dict(pair.split("=") for pair in settings["Environment"].split())
    env |= {
        "ETCD_LOG_EXPORTER_WEB_LISTEN_ADDRESS": address,
        "STATE_DIRECTORY": str(folder / "state"),
        "PATH": f"{folder}:{os.environ['PATH']}",
    }
    command = shlex.split(settings["ExecStart"].replace("$$", "$"))
    # A service has a session of its own, which is all that its `kill 0` reaches.
    return Process(command, folder / "out", env=env, start_new_session=True), f"http://{address}"


@pytest.mark.parametrize("name", [FILE_UNIT, JOURNAL_UNIT])
def test_systemd_finds_no_fault_and_little_exposure(name, tmp_path):
    unit = tmp_path / name
    unit.write_text(local_text(name, tmp_path))
    verified = attempt("systemd-analyze", "verify", "--recursive-errors=no", unit)
    assert (verified.returncode, name in verified.stderr) == (0, False), verified.stderr
    rated = attempt("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
    assert rated.returncode == 0, rated.stdout


def test_the_file_unit_counts_and_saves(tmp_path):
    (tmp_path / "state").mkdir()
    service, url = start(FILE_UNIT, tmp_path)
    with service:
        service.wait_for(lambda: fetch(f"{url}/readyz").status == 200)
        append(tmp_path / "etcd.log", slow_list())
        assert (
            service.wait_for(lambda: Scrape(fetch(f"{url}/metrics").text).value(APPLIES, source="etcd")) == 1
        )
        assert service.stop() == 0
    assert list((tmp_path / "state").iterdir())


def test_the_journal_unit_counts_and_ends_with_journalctl(tmp_path):
    entry = {"__CURSOR": "s=1", "__REALTIME_TIMESTAMP": "1767607200000000", "MESSAGE": slow_list().strip()}
    (tmp_path / "entry").write_text(json.dumps(entry) + "\n")
    journalctl = tmp_path / "journalctl"
    journalctl.write_text(
        f'#!/bin/sh\ncd "{tmp_path}"\necho "$1" > first-argument\ncat entry\n'
        "until [ -e end ]; do sleep 0.05; done\n"
    )
    journalctl.chmod(0o755)
    service, url = start(JOURNAL_UNIT, tmp_path)
    with service:
        try:
            counted = service.wait_for(
                lambda: Scrape(fetch(f"{url}/metrics").text).value(APPLIES, source="etcd")
            )
        finally:
            (tmp_path / "end").touch()
        wait_for(lambda: not service.running, what="the service to end")
    assert counted == 1
    assert (tmp_path / "first-argument").read_text() == "--unit=etcd.service\n"
