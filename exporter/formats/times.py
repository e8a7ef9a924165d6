"""Go durations and log timestamps, as seconds."""

import re
from datetime import UTC, datetime
from typing import Final

_LONGEST: Final = 2.0**63 / 1e9  # Go's own limit
_LAST_TIME: Final = 4e9  # in 2096
# Anything else before the final "s" is a micro sign, however an editor has mangled it.
_DURATION: Final = re.compile(r"(?:(\d+)h)?(?:(\d+)m(?!s))?(?:([\d.]+)(|m|n|u|[^ -~]{1,4}|\?\??)s)?")
_PER_SECOND: Final = {"": 1.0, "m": 1e3, "n": 1e9}
_SYSLOG_STAMP: Final = re.compile(r"([A-Z][a-z]{2}) +(\d\d?) (\d\d:\d\d:\d\d(?:\.\d+)?)")
_MONTHS: Final = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_from_iso: Final = datetime.fromisoformat


def parse_duration(value: object) -> float:
    """Raises ValueError unless the value is a duration of zero or more."""
    if isinstance(value, str):
        seconds = _go_duration(value)
    elif isinstance(value, float):
        seconds = value
    elif isinstance(value, int):
        # zap can also write whole nanoseconds. Nothing in etcd takes a million seconds.
        seconds = value / 1e9 if value >= 1_000_000 else float(value)
    else:
        seconds = -1.0
    if not 0 <= seconds < _LONGEST:
        raise ValueError("not a duration")
    return seconds


def _go_duration(text: str) -> float:
    if text.endswith("ms"):
        return float(text[:-2]) / 1e3
    if text.endswith("µs") and text[-3:-2].isdigit():
        return float(text[:-2]) / 1e6
    if text.endswith("s") and len(text) > 1 and text[-2].isdigit() and "m" not in text:
        return float(text[:-1])
    parts = _DURATION.fullmatch(text)
    if parts is None or not text:
        return -1.0
    hours, minutes, rest, unit = parts.groups("")
    return float(hours or 0) * 3600 + float(minutes or 0) * 60 + float(rest or 0) / _PER_SECOND.get(unit, 1e6)


def parse_time(value: object) -> float:
    """Seconds since the epoch, or 0 where the value is damaged. A time with no zone is read as UTC."""
    time = 0.0
    if isinstance(value, str):
        try:
            moment = _from_iso(value)
            time = (moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment).timestamp()
        except (ValueError, OverflowError):
            return 0.0
    elif isinstance(value, (int, float)):
        time = float(value)
        while _LAST_TIME < time < 1e19:  # milliseconds, microseconds or nanoseconds
            time /= 1e3
    return time if 0 < time < _LAST_TIME else 0.0


def prefix_time(prefix: str) -> float:
    """The time with which a journal or syslog line starts, or 0."""
    stamp = _SYSLOG_STAMP.match(prefix)
    if stamp is None:
        return parse_time(prefix.partition(" ")[0])
    month_name, day, clock = stamp.groups()
    if month_name not in _MONTHS:
        return 0.0
    month = _MONTHS.index(month_name) + 1
    today = datetime.now(UTC)
    year = today.year - 1 if month > today.month + 1 else today.year  # syslog leaves the year out
    return parse_time(f"{year}-{month:02}-{int(day):02}T{clock}")
