"""One JSON object from a line, within a bound on the memory that it can take."""

from typing import Final

import orjson

from exporter import limits
from exporter.formats.record import Record

_loads: Final = orjson.loads


class TooComplexError(Exception):
    """The text holds more values than any line of etcd's."""


def parse_object(text: str) -> Record | None:
    # Each value can take 40 times its text, so they are counted before they are built.
    if len(text) > limits.JSON_VALUES and sum([text.count(mark) for mark in ",[{"]) > limits.JSON_VALUES:
        raise TooComplexError
    try:
        parsed = _loads(text)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None
