"""The config's own rules."""

import re
from contextlib import suppress
from typing import Final

from exporter.events.options import Rule
from exporter.formats.record import Record, text_field
from exporter.formats.times import parse_duration
from exporter.metrics.spec import OPEN, counter, histogram
from exporter.metrics.store import Store

EVENTS: Final = counter("custom_events_total", "Lines whose message matches a rule in the config.", rule=OPEN)
DURATION: Final = histogram("custom_event_duration_seconds", "The duration field of those lines.", rule=OPEN)
METRICS: Final = [EVENTS, DURATION]


class CustomRule:
    def __init__(self, rule: Rule, store: Store) -> None:
        self._pattern = re.compile(rule.message)
        self._field = rule.duration_field
        self._events = store.counter(EVENTS, rule.name)
        self._durations = store.histogram(DURATION, rule.name) if rule.duration_field else None

    def matches(self, record: Record) -> bool:
        if self._pattern.search(record["msg"]):
            return True
        return "text" in record and self._pattern.search(text_field(record, "text")) is not None

    def count(self, record: Record) -> None:
        self._events.value += 1
        if self._durations is not None:
            with suppress(ValueError):
                self._durations.observe(parse_duration(record.get(self._field)))
