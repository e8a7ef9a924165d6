"""Writes histories as OpenMetrics: a family at a time, and each of its series in time order."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from exporter.backfill.history import History, Series, Value
from exporter.metrics.collector import samples
from exporter.metrics.snapshot import HistogramSeries, Labels, Snapshot
from exporter.metrics.spec import PREFIX, Metric

_SILENCE_SECONDS = 3600.0  # how long series go on after a log's last line
# A scrape would add these, and the dashboard selects by them.
TARGET_LABELS = {"job": "log-exporter", "instance": "backfill"}


class Grid(NamedTuple):
    """Every `stride`th tick is written."""

    step: float
    stride: int = 1

    def round_up(self, tick: int) -> int:
        return -(-tick // self.stride) * self.stride

    def ticks(self, history: History, last: int) -> list[int]:
        """From one before each run of lines, for `increase()` to start from, to well after it."""
        silence = int(_SILENCE_SECONDS / self.step)
        ticks: list[int] = []
        for tick in map(self.round_up, history.ticks):
            first = max(tick - self.stride, ticks[-1] + self.stride if ticks else 0)
            ticks.extend(range(first, min(tick + silence, self.round_up(last)) + 1, self.stride))
        return ticks


def openmetrics(metrics: list[Metric], histories: dict[str, History], grid: Grid) -> Iterator[str]:
    last = max(history.ticks[-1] for history in histories.values())
    times = {
        source: [(tick, f" {tick * grid.step:.3f}\n") for tick in grid.ticks(history, last)]
        for source, history in histories.items()
    }
    for metric in metrics:
        sources = sorted(source for source in histories if metric.name in histories[source].series)
        if sources:
            family = metric.name.removesuffix("_total")
            yield f"# HELP {family} {_escape(metric.meaning)}\n# TYPE {family} {metric.kind}\n"
        for source in sources:
            for labels, series in sorted(histories[source].series[metric.name].items()):
                yield from _points(metric, source, labels, series, times[source], grid)
    yield "# EOF\n"


def _points(
    metric: Metric, source: str, labels: Labels, series: Series, times: list[tuple[int, str]], grid: Grid
) -> Iterator[str]:
    # The exporter's own counters are known only at the end. From 0, they would draw a spike there.
    from_zero = metric.kind != "gauge" and not metric.name.startswith(f"{PREFIX}exporter_")
    lines = _lines(metric, source, labels, _zero(series.values[0]) if from_zero else None)
    begin = grid.round_up(series.ticks[0]) - grid.stride
    shown = 0
    for tick, stamp in times:
        changes = bisect_right(series.ticks, tick)
        if changes != shown:
            shown = changes
            lines = _lines(metric, source, labels, series.values[changes - 1])
        if lines and tick >= begin:
            yield stamp.join(lines) + stamp


def _zero(value: Value) -> Value:
    if isinstance(value, HistogramSeries):
        return HistogramSeries(value.labels, value.bounds, [0] * len(value.counts), 0.0)
    return 0.0


def _lines(metric: Metric, source: str, labels: Labels, value: Value) -> list[str]:
    """A series' samples, without their time."""
    if value is None:
        return []
    if isinstance(value, HistogramSeries):
        snapshot = Snapshot(histograms={metric.name: [value]})
    else:
        plain = {metric.name: [(labels, value)]}
        snapshot = Snapshot(counters=plain, gauges=plain)
    lines = []
    for sample in samples(metric, source, snapshot):
        labelled = sorted((sample.labels | TARGET_LABELS).items())
        pairs = ",".join(f'{name}="{_escape(text)}"' for name, text in labelled)
        lines.append(f"{sample.name}{{{pairs}}} {sample.value!r}")
    return lines


def _escape(text: str) -> str:
    return text.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")
