"""Keeps a log with the source that has read it, when a rename or a copy puts it under another name."""

from exporter.tail.catalog import Catalog
from exporter.tail.file import LogFile
from exporter.tail.finder import Found, FoundSource, Listing

_TOO_EARLY = ""
_TELLING_BYTES = 128  # more than the warning with which every 3.4 member starts


class Owners:
    def __init__(self, catalogs: dict[str, Catalog], now: float) -> None:
        self._catalogs = catalogs
        self._now = now
        self._holders = {file.id: key for key, catalog in catalogs.items() for file in catalog.log_of}
        self._runs = {log.run for catalog in catalogs.values() for log in catalog.logs}

    def take_back(self, listing: Listing) -> None:
        """Lists such files as rotations of their owner. One too short to tell is left out for now."""
        for key, source in list(listing.sources.items()):
            is_member = any(
                found.name.live and found.name.original not in self._runs for found in source.files
            )
            for found in list(source.files):
                rotated = found._replace(name=found.name._replace(live=False))
                owner = self._owner(rotated, key, is_stray=found.name.original in self._runs or not is_member)
                if owner is None:
                    continue
                source.files.remove(found)
                if owner != _TOO_EARLY:
                    adopted = FoundSource(source.wanted, source.log)
                    listing.sources.setdefault(owner, adopted).files.append(rotated)
                if not source.files:
                    del listing.sources[key]

    def _owner(self, found: Found, key: str, is_stray: bool) -> str | None:
        """None leaves the file as it is listed. Only a stray's content is compared with other sources'."""
        holder = self._holders.get(found.id)
        if holder == key:
            return key if is_stray and self._catalogs[key].is_copy(found.id) else None
        if holder is not None and self._catalogs[holder].still_owns(found, self._now):
            return holder
        head = self._head(found) if is_stray and self._holders else None
        if head is None:
            return None
        if len(head) < _TELLING_BYTES:
            return _TOO_EARLY
        alike = (
            each for each, catalog in self._catalogs.items() if catalog.has_log_like(head, _TELLING_BYTES)
        )
        return next(alike, None)

    def _head(self, found: Found) -> bytes | None:
        file = LogFile(found.id)
        file.found_at(found, self._now)
        try:
            file.open()
            return file.head()
        except OSError:
            return None
        finally:
            file.close()
