"""One thing that etcd logs, and Go's spellings of its times."""

from datetime import UTC, datetime
from typing import NamedTuple


class Entry(NamedTuple):
    time: datetime
    level: str
    caller: str
    message: str
    fields: dict[str, object]
    text: str = ""  # what 3.4's text format says instead, from the package on; empty if it says nothing


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)


def stamp(time: datetime) -> str:
    return time.isoformat(timespec="microseconds") + "Z"


def duration(seconds: float) -> str:
    """From a microsecond to under a minute, which is all that etcd.mtail reads."""
    if seconds >= 1:
        number, unit = f"{seconds:.9f}", "s"
    elif seconds >= 1e-3:
        number, unit = f"{seconds * 1e3:.6f}", "ms"
    else:
        number, unit = f"{seconds * 1e6:.3f}", "µs"
    return number.rstrip("0").rstrip(".") + unit
