"""Each line counts once through the real logrotate, whether or not the exporter sees it happen."""

import subprocess
from contextlib import contextmanager, nullcontext
from itertools import islice

import pytest

from bench.generate import lines
from tests.real.components import need
from tests.real.exporter import Exporter
from tests.real.process import eventually_equal

MODES = [
    "create",
    "create compress",
    "create compress delaycompress",
    "copytruncate",
    "copytruncate compress",
    "copytruncate dateext",
]


def watching(_exporter):
    return nullcontext()


def frozen(exporter):
    return exporter.process.paused()


@contextmanager
def stopped(exporter):
    exporter.stop()
    yield
    exporter.start()


def logrotate(log, mode, round_number):
    # A date suffix of its own for each round, since they all fall on one day.
    directives = [*mode.split(), "rotate 9", f"dateformat -2026010{round_number + 1}"]
    config = log.parent.with_name("logrotate.conf")
    config.write_text("\n".join([f'"{log}" {{', *directives, "}\n"]))
    config.chmod(0o644)
    state = config.with_suffix(".state")
    subprocess.run([need("logrotate"), "--force", f"--state={state}", config], check=True)


@pytest.mark.parametrize("meanwhile", [watching, frozen, stopped])
@pytest.mark.parametrize("mode", MODES)
def test_no_line_is_lost_or_doubled(tmp_path, mode, meanwhile):
    log = tmp_path / "log" / "etcd.log"
    log.parent.mkdir(mode=0o755)
    log.touch()
    incident, written = lines("json", seed=1), 0

    def write(count):
        nonlocal written
        with log.open("ab") as file:
            file.writelines(islice(incident, count))
        written += count

    with Exporter(tmp_path / "exporter", log) as exporter:
        # The new file ends up shorter than the place reached in the old one, then longer.
        for round_number, after in enumerate([10, 900, 50]):
            write(200)
            eventually_equal(lambda: exporter.value("etcd_log_lines_total"), written)
            with meanwhile(exporter):
                write(70)
                logrotate(log, mode, round_number)
                write(after)
            eventually_equal(lambda: exporter.value("etcd_log_lines_total"), written)

        exporter.restart()
        assert exporter.value("etcd_log_lines_total", source="etcd") == written
    assert len(list(log.parent.iterdir())) == 4
