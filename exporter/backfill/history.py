"""One source's series over time. Only changes are kept."""

from array import array
from collections.abc import Iterator

from exporter.metrics.snapshot import HistogramSeries, Labels, Snapshot

Value = float | HistogramSeries | None  # None where a gauge is absent


class Series:
    def __init__(self) -> None:
        self.ticks = array("q")
        self.values: list[Value] = []

    def set(self, tick: int, value: Value) -> None:
        if not self.values or self.values[-1] != value:
            self.ticks.append(tick)
            self.values.append(value)


class History:
    def __init__(self) -> None:
        self.ticks = array("q")  # those at which the log had lines
        self.series: dict[str, dict[Labels, Series]] = {}  # by the metric's name
        self._gauges: set[tuple[str, Labels]] = set()

    def add(self, tick: int, snapshot: Snapshot) -> None:
        self.ticks.append(tick)
        for name, labels, value in _values(snapshot):
            by_labels = self.series.setdefault(name, {})
            if labels not in by_labels:
                by_labels[labels] = Series()
            by_labels[labels].set(tick, value)
        gauges = {(name, labels) for name, series in snapshot.gauges.items() for labels, _ in series}
        for name, labels in self._gauges - gauges:
            # OpenMetrics cannot mark a series stale, so a former leader would go on leading for 5 minutes.
            self.series[name][labels].set(tick, 0.0 if name.endswith("_info") else None)
        self._gauges = gauges


def _values(snapshot: Snapshot) -> Iterator[tuple[str, Labels, Value]]:
    for name, series in (snapshot.counters | snapshot.gauges).items():
        for labels, value in series:
            yield name, labels, value
    for name, histograms in snapshot.histograms.items():
        for histogram in histograms:
            yield name, histogram.labels, histogram
