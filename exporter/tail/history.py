"""Which files are history: those that a path gives at the first moment that it can be looked at."""

import os

from exporter.tail.finder import Listing
from exporter.tail.saved import SavedHistory


class History:
    def __init__(self, saved: SavedHistory, from_start: bool) -> None:
        self._from_start = from_start
        self._patterns = {os.fsdecode(pattern) for pattern in saved.patterns}
        self._denied = {os.fsdecode(path) for path in saved.denied}

    def newly_visible(self, listing: Listing) -> set[str]:
        """Asked after each scan. A file that comes later under a known path is new, not history."""
        if self._from_start:
            return set()
        new_patterns = listing.patterns - self._patterns
        opened = tuple(f"{path}/" for path in self._denied - listing.denied.keys())
        self._patterns = listing.patterns
        self._denied = set(listing.denied) if new_patterns else self._denied & listing.denied.keys()
        if not new_patterns and not opened:
            return set()
        files = (file for source in listing.sources.values() for file in source.files)
        return {f.path for f in files if f.pattern in new_patterns or f"{f.path}/".startswith(opened)}

    def save(self) -> SavedHistory:
        return SavedHistory(sorted(map(os.fsencode, self._patterns)), sorted(map(os.fsencode, self._denied)))
