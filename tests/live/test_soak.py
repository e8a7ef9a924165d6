"""The real process through many kubelet rotations and kills, scraped throughout.

`SOAK=full pytest -s tests/live/test_soak.py` runs the long form and prints its figures.
SOAK_SEED changes where the writes, rotations and kills fall.
"""

import os
import signal
import time
from http.client import HTTPException
from itertools import islice
from random import Random
from typing import NamedTuple

from bench.generate import lines
from tests.real.background import repeating
from tests.real.exporter import Exporter
from tests.real.kubelet import ContainerLog
from tests.real.process import eventually_equal, wait_for
from tests.real.scrape import Scrape
from tests.real.usage import descriptors, resident_mib


class Size(NamedTuple):
    lines: int
    rotations: int
    kills: int


SIZE = Size(1_000_000, 80, 20) if os.environ.get("SOAK") == "full" else Size(80_000, 20, 4)
SEED = int(os.environ.get("SOAK_SEED", "1"))

# Text in a line, and the counter that each such line raises by one.
COUNTERS = {
    b"\n": "etcd_log_lines_total",
    b"apply request took too long": "etcd_log_slow_apply_duration_seconds_count",
    b'"msg":"trace[': "etcd_log_trace_duration_seconds_count",
    b"request stats": "etcd_log_slow_rpc_duration_seconds_count",
    b"waiting for ReadIndex": "etcd_log_read_index_retries_total",
    b"elected leader": "etcd_log_leader_changes_total",
}


class Writer:
    """The container runtime. It keeps count of what it has written."""

    def __init__(self, log, random):
        self.log = log
        self.random = random
        self.incident = lines("cri", SEED)
        self.counts = dict.fromkeys(COUNTERS.values(), 0)

    @property
    def lines(self):
        return self.counts["etcd_log_lines_total"]

    def write(self, count):
        batch = list(islice(self.incident, count))
        whole = b"".join(batch)
        for text, name in COUNTERS.items():
            self.counts[name] += whole.count(text)
        data = b"".join(self.split(line) if self.random.random() < 0.01 else line for line in batch)
        cut = self.random.randrange(len(data))
        self.log.write(data[:cut])
        time.sleep(0.002)  # a chance to read half a line
        self.log.write(data[cut:])

    def split(self, line):
        """As two CRI records, the first partial."""
        head, content = line.split(b" F ", 1)
        cut = self.random.randrange(1, len(content) - 1)
        return b"%s P %s\n%s F %s" % (head, content[:cut], head, content[cut:])


class Scraper:
    """Prometheus, which must never see a counter fall or vanish."""

    def __init__(self, exporter):
        self.exporter = exporter
        self.highest = {}
        self.falls = []
        self.answered = self.refused = self.lines = 0

    def scrape(self, _round):
        try:
            response = self.exporter.get("/metrics")
        except HTTPException:  # killed in mid-answer
            return
        if response.status == 503:
            self.refused += 1
            return
        assert response.status == 200, response
        scrape = Scrape(response.text)
        now = scrape.counters()
        for series, before in self.highest.items():
            # The exporter's own counters are a process's. Sums are floats, added anew after a kill.
            if is_about_etcd(series[0]) and now.get(series, -1) < before * (1 - 1e-12):
                self.falls.append((series, before, now.get(series)))
        self.highest |= now
        self.answered += 1
        self.lines = scrape.value("etcd_log_lines_total")


def is_about_etcd(name):
    return name.startswith("etcd_log_") and not name.startswith("etcd_log_exporter_")


def one_file(writer, random):
    """Fill the live file and rotate it, pausing after each write. Writes go on during the rotation."""
    for _ in range(10):
        writer.write(SIZE.lines // SIZE.rotations // 10)
        yield
    for reopen_fails in [True, False] if random.random() < 0.15 else [False]:
        for _ in writer.log.rotation_steps(reopen_fails=reopen_fails):
            writer.write(3)
            yield


def counted(exporter):
    scrape = exporter.scrape()
    return {name: scrape.value(name) for name in COUNTERS.values()}


def fill_and_rotate(writer, exporter, random, *, kill):
    """A killed exporter stays down for a random part of the rest, and may be back in mid-rotation."""
    steps = 17 if len(list(writer.log.folder.iterdir())) > 3 else 13  # early rotations have fewer
    kill_at = random.randrange(steps) if kill else None
    for step, _ in enumerate(one_file(writer, random)):
        if step == kill_at:
            assert exporter.kill() == -signal.SIGKILL
        elif not exporter.process.running and random.random() < 0.15:
            exporter.start(wait=False)
    if not exporter.process.running:
        exporter.start(wait=False)


def test_soak(tmp_path):
    random = Random(SEED)
    calm = SIZE.rotations * 2 // 3  # no kill from here on, so that a leak has time to show
    kill_in = set(random.sample(range(calm), SIZE.kills))
    memory, began = [], time.monotonic()

    with ContainerLog(tmp_path / "pods") as log, Exporter(tmp_path / "exporter", log.folder) as exporter:
        writer, scraper = Writer(log, random), Scraper(exporter)
        pids, at_first = {exporter.process.pid}, descriptors(exporter.process.pid)
        with repeating([(0.05, scraper.scrape)]):
            for number in range(SIZE.rotations):
                earlier = writer.lines
                fill_and_rotate(writer, exporter, random, kill=number in kill_in)
                # A real kubelet rotates at most every 10 s. This one waits only so as not to delete
                # what is still unread.
                exporter.process.wait_for(lambda earlier=earlier: scraper.lines >= earlier, what="progress")
                exporter.wait_until_ready()
                pids.add(pid := exporter.process.pid)
                memory.append(resident_mib(pid))
                assert scraper.falls[:3] == []
            eventually_equal(lambda: counted(exporter), writer.counts)
        took = time.monotonic() - began
        # A deleted file is held for a few seconds. In the end only the newest rotation and a
        # connection may be extra.
        wait_for(lambda: descriptors(pid) <= at_first + 2, what="deleted files to be closed")
        at_last = descriptors(pid)
        exporter.restart()
        assert counted(exporter) == writer.counts
        assert exporter.value("etcd_log_lines_total", source="etcd-node-1") == writer.lines

    print(
        f"\n{writer.lines:,} lines, {SIZE.rotations} rotations, {len(pids) - 1} kills in {took:.0f} s;"
        f" {scraper.answered} scrapes, {scraper.refused} more refused while catching up."
        f"\nAfter the last kill, {memory[calm]:.1f} to {memory[-1]:.1f} MiB."
        f" Descriptors: {at_first} at first, {at_last} at last."
    )
    assert len(pids) - 1 == SIZE.kills  # it never died by itself
    assert scraper.falls[:3] == []
    assert "Traceback" not in exporter.process.output()
    assert memory[-1] < max(memory[calm : calm + 3]) + 2
