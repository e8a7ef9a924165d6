"""Snapshots as prometheus-client's metric families."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

from prometheus_client import Metric as Family
from prometheus_client.samples import Sample
from prometheus_client.utils import floatToGoString

from exporter.metrics.snapshot import Snapshot
from exporter.metrics.spec import Metric

NO_SOURCE = ""


class SnapshotCollector:
    """Renders one snapshot for each source. The series under NO_SOURCE get no source label."""

    def __init__(self, metrics: Iterable[Metric], snapshots: Mapping[str, Snapshot]) -> None:
        self._metrics = metrics
        self._snapshots = sorted(snapshots.items())

    def collect(self) -> Iterator[Family]:
        for metric in self._metrics:
            family = Family(metric.name.removesuffix("_total"), metric.meaning, metric.kind)
            for source, snapshot in self._snapshots:
                family.samples.extend(samples(metric, source, snapshot))
            if family.samples:
                yield family


def samples(metric: Metric, source: str, snapshot: Snapshot) -> Iterator[Sample]:
    # Durations are whole nanoseconds. Rounding to them keeps the order of additions out of a sum, so
    # that a replay after a crash cannot end a hair lower and read as a reset.
    common = {"source": source} if source else {}
    name = metric.name
    plain = snapshot.gauges if metric.kind == "gauge" else snapshot.counters
    for values, value in sorted(plain.get(name, ())):
        yield Sample(name, common | dict(zip(metric.labels, values, strict=False)), round(value, 9))
    all_series = sorted(snapshot.histograms.get(name, ()), key=lambda series: series.labels)
    bounds = [*map(floatToGoString, all_series[0].bounds), "+Inf"] if all_series else []
    for series in all_series:
        labels = common | dict(zip(metric.labels, series.labels, strict=False))
        for bound, count in zip(bounds, accumulate(series.counts), strict=True):
            yield Sample(f"{name}_bucket", {**labels, "le": bound}, count)
        yield Sample(f"{name}_count", labels, sum(series.counts))
        yield Sample(f"{name}_sum", labels, round(series.total, 9))
