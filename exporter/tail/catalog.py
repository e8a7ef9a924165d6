"""One source's files, and which log each of them holds."""

import os
from collections.abc import Callable

from exporter import limits
from exporter.tail.file import HEAD, LogFile
from exporter.tail.finder import FileId, Found
from exporter.tail.log import Log
from exporter.tail.order import oldest_first
from exporter.tail.saved import SavedFile, SavedFollower, SavedLog

_EVERYTHING = 2**62
_ORPHANS_KEPT = 16


class Catalog:
    def __init__(self, saved: SavedFollower) -> None:
        self.logs = [Log(log) for log in saved.logs]  # the oldest first
        self.files: dict[FileId, LogFile] = {}
        self.log_of: dict[LogFile, Log] = {}
        self.most_open = limits.OPEN_FILES
        self.outdated = False  # the folder has to be listed again before more is read
        self._open: dict[LogFile, None] = {}
        self._is_resuming = True
        for entry in saved.files:
            file = self.files[entry.id] = LogFile(entry.id)
            file.signature, file.changed, file.history = entry.signature, entry.changed, entry.history
            file.path = file.real_path = os.fsdecode(entry.path)
            if entry.log is not None:
                self._attach(file, self.logs[entry.log])

    def open_files(self) -> list[LogFile]:
        return list(self._open)

    def update(self, listed: list[Found], now: float, is_line: Callable[[bytes, LogFile], bool]) -> list[Log]:
        """Takes in a listing, and returns the logs that are new."""
        self.outdated = False
        listed = sorted(listed, key=lambda found: found.name.age)[-limits.FILES_PER_SOURCE :]
        ids = {found.id for found in listed}
        has_unread_history = any(file.history for file in self.files.values())
        for file in [file for file in self.files.values() if file.id not in ids]:
            # After a restart, the former target of a link can still be where it was.
            if file.is_open or (self._is_resuming and self._was_in_use(file) and self.open(file)):
                file.went_out_of_sight(now)
            else:
                self.forget(file)
        self._is_resuming = False
        for found in listed:
            if found.id not in self.files:
                self.files[found.id] = LogFile(found.id)
                if has_unread_history and not found.name.live:  # it may be that history, rotated
                    self.files[found.id].history = max(1, found.status.st_size)
            self.files[found.id].found_at(found, now)
        heads = {}
        for file in list(self.files.values()):
            head = self._strangers_head(file)
            if head is not None and (b"\n" in head or len(head) == HEAD or is_line(head, file)):
                heads[file] = head
        known = len(self.logs)
        for file in oldest_first(list(heads), lambda file: file.name, heads.__getitem__):
            self._identify(file, heads[file])
        return self.logs[known:]

    def _was_in_use(self, file: LogFile) -> bool:
        return file in self.log_of and self.log_of[file].is_place

    def _strangers_head(self, file: LogFile) -> bytes | None:
        """The first bytes of a file that holds no known log, or no longer does."""
        wants_opening = file.live and len(self._open) < self.most_open
        if not (file.changed or wants_opening) or not self.open(file):
            return None
        try:
            log = self.log_of.get(file)
            if not file.changed or (log is not None and log.peek(file, 0) is not None):
                return None
            self.detach(file)
            file.rewind()
            file.changed = file.length > 0  # an unfinished first line is looked at again
            if not file.changed and not file.gzipped:
                file.history = 0
            return file.head()
        except OSError as error:
            self.failed(file, error)
            return None

    def _identify(self, file: LogFile, head: bytes) -> None:
        alike = [log for log in reversed(self.logs) if log.common_start(head) and self._may_hold(file, log)]
        alike.sort(key=lambda log: log.inode != file.id[1])
        if not self.open(file):
            return
        try:
            log = next((log for log in alike if log.peek(file, 0) is not None), None)
        except OSError as error:
            self.failed(file, error)
            return
        if log is None:
            log = Log(SavedLog(file.name.run, []), file.zeros)
            log.add_marks(head)
            log.history = file.history and (_EVERYTHING if file.gzipped else file.history - file.zeros)
            self.logs.append(log)
        if file.live:
            log.inode = file.id[1]
        file.history, file.changed = 0, True
        self._attach(file, log)

    def _may_hold(self, file: LogFile, log: Log) -> bool:
        """Copies go from a live name to a rotated one. A second live file is a log of its own."""
        return not file.live or not any(other.id[1] == log.inode and not other.deleted for other in log.files)

    def still_owns(self, found: Found, now: float) -> bool:
        """Whether a file that now has another source's name is one of ours that was renamed."""
        file = self.files[found.id]
        if file.is_open:
            return True
        file.found_at(found, now)
        self._strangers_head(file)
        if file not in self.log_of:  # the inode has been reused
            self.forget(file)
        return file in self.log_of

    def has_log_like(self, head: bytes, at_least: int) -> bool:
        return any(log.common_start(head) >= at_least for log in self.logs)

    def is_copy(self, file_id: FileId) -> bool:
        return self.log_of[self.files[file_id]].inode != file_id[1]

    def mark_as_history(self, paths: set[str]) -> None:
        """What these files hold now will be read, but not counted. A log that is under way goes on."""
        for file in self.files.values():
            if file.error and file.path in paths:
                file.history = file.signature[0]
        for log in self.logs:
            if not log.position and any(file.path in paths for file in log.files):
                log.history = max([f.length for f in log.files if not f.gzipped], default=_EVERYTHING)

    def start_over(self) -> None:
        for file, log in self.log_of.items():
            log.rewind()
            file.changed = True

    def _attach(self, file: LogFile, log: Log) -> None:
        self.log_of[file] = log
        log.files.append(file)

    def detach(self, file: LogFile) -> None:
        log = self.log_of.pop(file, None)
        if log is not None:
            truncated = file.live and file.id[1] == log.inode
            log.cut_short = truncated or (log.unread() > 0 and not file.is_open)
            log.files.remove(file)

    def open(self, file: LogFile) -> bool:
        if file not in self._open:
            # Past the limit, files that can be opened again by name give way, the live ones last.
            spare = sorted((other for other in self._open if other.listed), key=lambda other: other.live)
            for other in spare[: max(0, len(self._open) + 1 - self.most_open)]:
                self.close(other)
            try:
                file.open()
            except OSError as error:
                self.failed(file, error)
                return False
            self._open[file] = None
        return True

    def failed(self, file: LogFile, error: OSError) -> None:
        self.close(file)
        if isinstance(error, FileNotFoundError):
            self.outdated = True
        else:
            file.error = error.strerror or str(error)

    def close(self, file: LogFile) -> None:
        file.close()
        self._open.pop(file, None)

    def forget(self, file: LogFile) -> None:
        self.close(file)
        self.detach(file)
        del self.files[file.id]

    def prune(self) -> None:
        """Logs whose files are gone are remembered for a while: a copy or the folder may turn up."""
        if self.log_of and not any(file.error for file in self.files.values()):
            for log in [log for log in self.logs if not log.files][:-_ORPHANS_KEPT]:
                self.logs.remove(log)

    def save(self) -> SavedFollower:
        numbers = {log: number for number, log in enumerate(self.logs)}
        return SavedFollower(
            logs=[
                # Without one of these, a restart could not count again all that a scrape has seen.
                log.save(log.is_place or (bool(log.files) and (log is self.logs[-1] or log.unread() > 0)))
                for log in self.logs
            ],
            files=[
                SavedFile(
                    file.id,
                    file.signature,
                    numbers[self.log_of[file]] if file in self.log_of else None,
                    file.changed,
                    file.history,
                    os.fsencode(file.real_path),
                )
                for file in self.files.values()
            ],
        )
