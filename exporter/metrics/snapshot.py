"""A store's values at one moment: what a scrape renders, and what the state file keeps."""

from msgspec import Struct

Labels = tuple[str, ...]


class HistogramSeries(Struct):
    labels: Labels
    bounds: list[float]
    counts: list[int]  # for each bucket alone; the last is for values above every bound
    total: float

    def __post_init__(self) -> None:
        if len(self.counts) != len(self.bounds) + 1:
            raise ValueError("the counts do not fit the buckets")


class Snapshot(Struct):
    """Series by the name of their metric."""

    counters: dict[str, list[tuple[Labels, float]]] = {}
    gauges: dict[str, list[tuple[Labels, float]]] = {}
    histograms: dict[str, list[HistogramSeries]] = {}
