"""A parsed /metrics page."""

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

Series = tuple[str, tuple[tuple[str, str], ...]]


class Scrape:
    def __init__(self, text: str) -> None:
        self.text = text
        self.families = list(text_string_to_metric_families(text))

    def samples(self, name: str, /, **labels: str) -> list[Sample]:
        """The samples of that full name which carry these labels, among others."""
        return [
            sample
            for family in self.families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]

    def value(self, name: str, /, **labels: str) -> float:
        """The sum of the matching samples; 0 if there are none."""
        return sum(sample.value for sample in self.samples(name, **labels))

    def counters(self) -> dict[Series, float]:
        """Every series that may only rise."""
        return {
            (sample.name, tuple(sorted(sample.labels.items()))): sample.value
            for family in self.families
            if family.type in ("counter", "histogram")
            for sample in family.samples
        }
