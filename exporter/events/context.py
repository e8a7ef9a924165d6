"""What the event families of one member share."""

from typing import Final

from exporter.events.memory import Memory
from exporter.events.observer import Observer
from exporter.events.options import Options
from exporter.events.resources import Resources
from exporter.events.stalls import STALLED, Stalls
from exporter.metrics.spec import counter
from exporter.metrics.store import Store
from exporter.metrics.usage import LabelCap

LABEL_OVERFLOWS: Final = counter(
    "exporter_label_overflows_total", "Events counted under resource=other because the label was at its cap."
)


class Context:
    def __init__(self, options: Options, store: Store, memory: Memory) -> None:
        self.store = store
        self.memory = memory
        self.now = memory.now  # the time of the line being counted
        self.stalls = Stalls(store.counter(STALLED), memory.stalls)
        self.resources = Resources(options.keys.kubernetes_roots, options.keys.prefixes)
        self.resource_cap = LabelCap(options.metrics.max_label_values, store.counter(LABEL_OVERFLOWS))
        self.observer: Observer | None = None

    def note(self, name: str, seconds: float = 0.0) -> None:
        if self.observer is not None:
            self.observer.event(name, seconds)
