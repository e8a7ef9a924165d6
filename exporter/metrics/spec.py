"""What a metric is called and which labels it has."""

from collections.abc import Sequence
from itertools import product
from typing import Final

PREFIX: Final = "etcd_log_"
OPEN: Final[tuple[str, ...]] = ()


class Metric:
    """Each keyword is a label with its closed set of values, or OPEN."""

    def __init__(self, kind: str, metric_name: str, meaning: str, **labels: Sequence[str]) -> None:
        self.kind = kind
        self.name = PREFIX + metric_name
        self.meaning = meaning
        self.labels = labels

    def closed_series(self) -> list[tuple[str, ...]]:
        """The series that exist from the start. A metric with an open label has none."""
        return list(product(*self.labels.values()))


def counter(metric_name: str, meaning: str, **labels: Sequence[str]) -> Metric:
    return Metric("counter", metric_name, meaning, **labels)


def gauge(metric_name: str, meaning: str, **labels: Sequence[str]) -> Metric:
    return Metric("gauge", metric_name, meaning, **labels)


def histogram(metric_name: str, meaning: str, **labels: Sequence[str]) -> Metric:
    return Metric("histogram", metric_name, meaning, **labels)
