"""Follows every source that the configured paths give."""

import logging
import os
from collections.abc import Callable, Mapping

from exporter import limits
from exporter.tail.catalog import Catalog
from exporter.tail.finder import FoundSource, Listing, Wanted, find
from exporter.tail.follower import Follower
from exporter.tail.history import History
from exporter.tail.owners import Owners
from exporter.tail.saved import SavedFollower, SavedTail
from exporter.tail.sink import LineSink
from exporter.tail.status import FileStatus, ReaderStatus

logger = logging.getLogger(__name__)

_MOST_LISTINGS = 5
OpenSinks = Callable[[dict[str, FoundSource]], Mapping[str, LineSink]]


class Tailer:
    def __init__(
        self, wanted: list[Wanted], open_sinks: OpenSinks, saved: SavedTail | None, from_start: bool
    ):
        self._wanted = wanted
        self._open_sinks = open_sinks
        self._is_first_scan = True
        saved = saved or SavedTail()
        # A saved source stays here while it has no files, in case they come back.
        self._catalogs = {key: Catalog(follower) for key, follower in saved.followers.items()}
        self._history = History(saved.history, from_start)
        self._was_final = saved.is_final
        self._followers: dict[str, Follower] = {}
        self._listing = Listing()
        self._complaints: set[str] = set()

    def poll(self, now: float, rescan: bool) -> bool:
        """Reads for a moment. True if that reached the end of every file."""
        if not rescan:
            for follower in self._followers.values():
                follower.refresh(now)
        if rescan or any(follower.catalog.outdated for follower in self._followers.values()):
            self._scan(now)
            for follower in self._followers.values():
                follower.refresh(now)
        return all([follower.read(now) for follower in self._followers.values()])  # noqa: C419

    def _scan(self, now: float) -> None:
        known = set(self._followers)
        # A listing that a rotation cuts through can miss a file, so it stands only when it repeats.
        for _ in range(_MOST_LISTINGS):
            previous, self._listing = self._listing, find(self._wanted, following=True)
            in_use = self._followers.keys() | self._listing.sources.keys()
            Owners({key: self._catalogs[key] for key in self._catalogs if key in in_use}, now).take_back(
                self._listing
            )
            self._start_followers()
            for key, follower in self._followers.items():
                source = self._listing.sources.get(key)
                follower.update(source.files if source else [], now)
            if self._listing.layout() == previous.layout():
                break
        for key in self._followers.keys() - known:
            self._resume(key, self._followers[key])
        self._skip_history(self._history.newly_visible(self._listing))
        self._is_first_scan = False
        for follower in self._followers.values():
            follower.take_stock()
        self._complain()

    def _start_followers(self) -> None:
        new = {key: source for key, source in self._listing.sources.items() if key not in self._followers}
        if not new:
            return
        for key, sink in self._open_sinks(new).items():
            self._followers[key] = Follower(self._catalogs.setdefault(key, Catalog(SavedFollower())), sink)
        for follower in self._followers.values():
            follower.catalog.most_open = limits.OPEN_FILES // len(self._followers)

    def _resume(self, key: str, follower: Follower) -> None:
        if follower.has_lost_its_place(tuple(self._listing.denied), self._was_final):
            logger.warning("%s: the saved place is gone, so its counts start again from zero", key)
            follower.sink.start_over()
            follower.sink.gap()
            if self._is_first_scan:
                follower.catalog.start_over()
                follower.catalog.mark_as_history({file.path for file in follower.catalog.files.values()})

    def _skip_history(self, paths: set[str]) -> None:
        if paths:
            logger.info("what the logs already hold sets gauges but is not counted; --from-start counts it")
            for follower in self._followers.values():
                follower.catalog.mark_as_history(paths)

    def _complain(self) -> None:
        """Each complaint is logged when it starts to hold, not at every scan."""
        status = self.status()
        complaints = {f"cannot read {file.path}: {file.error}" for file in status.files if file.error}
        missing = self._listing.unmatched
        if not status.files:
            missing = [path for wanted in self._wanted for path in wanted.paths]
        if missing:
            complaints.add(f"no log found in {', '.join(missing)}; still looking")
        for complaint in sorted(complaints - self._complaints):
            logger.warning("%s", complaint)
        self._complaints = complaints

    def status(self) -> ReaderStatus:
        files = [FileStatus("", path, 0, 0, error) for path, error in self._listing.denied.items()]
        unread = 0
        without_files = 0
        for key, follower in self._followers.items():
            catalog = follower.catalog
            without_files += not catalog.files
            unread += sum(log.unread() for log in catalog.logs)
            for file in catalog.files.values():
                log = catalog.log_of.get(file)
                waiting = log.unread() if log is not None and file.changed else 0
                files.append(FileStatus(key, file.path, file.signature[0], waiting, file.error))
        return ReaderStatus(files, unread, max(without_files, len(self._listing.unmatched)))

    def folders(self) -> set[str]:
        """Where a rotation would show."""
        sources = self._listing.sources.values()
        return {os.path.dirname(file.path) for source in sources for file in source.files if file.name.live}

    def take_moved_on(self) -> bool:
        """Whether a rotation has happened since the last call, which makes it time to save."""
        moved_on = any(follower.moved_on for follower in self._followers.values())
        for follower in self._followers.values():
            follower.moved_on = False
        return moved_on

    def save(self, is_final: bool) -> SavedTail:
        keys = sorted(self._catalogs, key=lambda key: key not in self._followers)[: limits.SOURCES]
        return SavedTail({key: self._catalogs[key].save() for key in keys}, self._history.save(), is_final)

    def close(self) -> None:
        for catalog in self._catalogs.values():
            for file in catalog.open_files():
                catalog.close(file)
