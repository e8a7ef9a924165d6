"""The time in which a member was slow: the union of its slow requests' intervals."""

from typing import Final

from exporter.metrics.spec import counter
from exporter.metrics.store import Counter

STALLED: Final = counter(
    "stalled_seconds_total",
    "Time covered by at least one slow apply, trace or slow sync. A stall is credited when it ends.",
)
METRICS: Final = [STALLED]

_KEPT: Final = 1024


class _Interval:
    def __init__(self, start: float, end: float) -> None:
        self.start = start
        self.end = end


class Stalls:
    """Keeps recent intervals, apart and in order, because a long request can cover earlier gaps."""

    def __init__(self, total: Counter, saved: list[tuple[float, float]]) -> None:
        self._total = total
        self._intervals = [_Interval(start, end) for start, end in saved]

    def add(self, end: float, seconds: float) -> None:
        intervals = self._intervals
        start = end - seconds
        if len(intervals) >= _KEPT:
            if end < intervals[0].start:  # the clock was set back
                intervals.clear()
            else:  # what came before is forgotten, and must not count twice
                start = max(start, intervals[0].start)
                seconds = end - start
        stop = len(intervals)
        while stop > 0 and intervals[stop - 1].start > end:
            stop -= 1
        first = stop
        covered = 0.0
        while first > 0 and intervals[first - 1].end >= start:
            first -= 1
            covered += intervals[first].end - intervals[first].start
        if first == stop:
            self._total.value += seconds
            intervals.insert(first, _Interval(start, end))
            if len(intervals) >= 2 * _KEPT:
                del intervals[:_KEPT]
            return
        merged = intervals[first]
        merged.start = min(start, merged.start)
        merged.end = max(end, intervals[stop - 1].end)
        self._total.value += max(0.0, merged.end - merged.start - covered)
        if stop > first + 1:
            del intervals[first + 1 : stop]

    def recent(self, most: int = 2 * _KEPT) -> list[tuple[float, float]]:
        return [(interval.start, interval.end) for interval in self._intervals[-most:]]
