"""What `report` costs beside `metrics`, on a log in which every key differs. 2,400,000 lines are 1 GB."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench import generate
from bench.programs import Install, Setup
from bench.table import Cell, Row
from bench.throughput import RUNS

# A child's peak memory starts from its parent's, so the parent is a small process of its own.
_LAUNCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)"""


class Cost(NamedTuple):
    seconds: float
    mib: float


def _cost(install: Install, command: str, log: Path) -> Cost:
    launch = [sys.executable, "-c", _LAUNCHER, *install.command, command, str(log)]
    return min(Cost(*map(float, subprocess.check_output(launch).split())) for _ in range(RUNS))


def against_metrics(setup: Setup) -> Iterator[Row]:
    log = setup.folder / "report.log"
    generate.write("distinct", log, setup.lines, setup.seed)
    costs = [(_cost(each, "report", log), _cost(each, "metrics", log)) for each in setup.installs]
    log.unlink()
    ratios = [(report.seconds, report.seconds / metrics.seconds) for report, metrics in costs]
    cells = [Cell(f"{seconds:.1f} ({ratio:.2f}x)", ratio <= 2) for seconds, ratio in ratios]
    yield Row("report (CPU-s)", "2x metrics", "", cells)
    cells = [Cell(f"{report.mib:.0f}", report.mib < 150) for report, _ in costs]
    yield Row("report, peak memory (MiB)", "150", "", cells)
