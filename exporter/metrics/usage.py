"""Count, time and bytes by a closed label and an open one, with a cap on the open label's values."""

from typing import Final

from exporter.metrics.spec import Metric
from exporter.metrics.store import Counter, Store

OVERFLOW: Final = "other"


class LabelCap:
    """The values that an open label has taken, in all the metrics that share it."""

    def __init__(self, limit: int, overflows: Counter) -> None:
        self._limit = limit
        self._overflows = overflows
        self.values: set[str] = set()

    def admit(self, value: str) -> str:
        if value in self.values or value == OVERFLOW:
            return value
        if len(self.values) >= self._limit:
            self._overflows.value += 1
            return OVERFLOW
        self.values.add(value)
        return value


class _Row:
    def __init__(self, count: Counter, seconds: Counter, size: Counter) -> None:
        self.count = count
        self.seconds = seconds
        self.size = size


class Usage:
    def __init__(self, store: Store, cap: LabelCap, count: Metric, seconds: Metric, size: Metric) -> None:
        self._store = store
        self._cap = cap
        self._metrics = [count, seconds, size]
        self._rows: dict[str, dict[str, _Row]] = {}
        cap.values.update([labels[-1] for labels in store.series_of(count) if labels[-1] != OVERFLOW])

    def add(self, closed: str, opened: str, seconds: float, size: float) -> None:
        rows = self._rows.get(closed)
        if rows is None:
            rows = self._rows[closed] = {}
        row = rows.get(opened)
        if row is None:
            opened = self._cap.admit(opened)
            row = rows.get(opened)
            if row is None:
                counters = [self._store.counter(metric, closed, opened) for metric in self._metrics]
                row = rows[opened] = _Row(counters[0], counters[1], counters[2])
        row.count.value += 1
        row.seconds.value += seconds
        if size > 0:
            row.size.value += size
