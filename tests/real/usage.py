"""What a running process uses, from Linux."""

import re
import time
from pathlib import Path


def cpu_seconds(pid: int) -> float:
    """Of all its threads, ended ones too. /proc counts in 10 ms ticks, too coarse for an idle process."""
    return time.clock_gettime(~pid << 3 | 2)  # the id that clock_getcpuclockid(3) gives


def resident_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+) kB", status)[0]) / 1024


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))
