"""The bytes that were written to one file, known by their content.

A rename, a copy or a gzip of that file holds the same bytes at the same offsets. So the place reached
belongs to the log, any of its files can supply what comes next, and no byte is read twice.
"""

from zlib import crc32

from exporter.tail.file import HEAD, LogFile
from exporter.tail.lines import LineBuffer
from exporter.tail.saved import SavedLog

_SEAM = 1024
_MARK_SPACING = 64


class Log:
    def __init__(self, saved: SavedLog, zeros: int = 0) -> None:
        self.run = saved.run
        self.position = saved.position
        self.history = saved.history  # the bytes before this offset are read but not counted
        self.inode = saved.inode  # of the file that was written to, if it was seen while live
        self.lines = LineBuffer(saved.pending, saved.discarding, zeros)
        self.files: list[LogFile] = []
        self.is_place = saved.is_place
        self.had_files = False
        self.cut_short = False
        # Checksums of the first bytes, at several lengths, so that a shorter copy is recognised too.
        self._marks = list(saved.marks)
        # Length and checksum of the bytes just before the place, since two files can start alike.
        self._seam = saved.seam

    def add_marks(self, head: bytes) -> None:
        if not self._marks:  # a copy is identified as soon as it has a line, however short
            first = b"".join(head[:_MARK_SPACING].partition(b"\n")[:2])
            self._marks.append((len(first), crc32(first)))
        for end in range(self._marks[-1][0] + _MARK_SPACING, len(head) + 1, _MARK_SPACING):
            self._marks.append((end, crc32(head[:end])))

    def common_start(self, head: bytes) -> int:
        """How many of the first bytes could be compared and are equal; 0 if any differs."""
        for length, checksum in reversed(self._marks):
            if length <= len(head):
                return length if crc32(head[:length]) == checksum else 0
        return 0

    def peek(self, file: LogFile, size: int) -> bytes | None:
        """The seam and up to `size` bytes after it, or None if the file does not hold this log."""
        length, checksum = self._seam
        data = file.read(self.position - length, length + size)
        head = file.head()  # after the data, so that a truncation between the two reads is noticed
        if not self.common_start(head):
            return None
        if len(data) < length:  # a copy may lag behind; the original was truncated
            return None if file.live else b""
        if crc32(data[:length]) != checksum:
            return None
        if self.position < HEAD:
            self.add_marks(head)
        return data

    def advance(self, peeked: bytes) -> bytes:
        """Moves the place past what `peek` gave, and returns the bytes that are new."""
        new = peeked[self._seam[0] :]
        if new:
            seam = peeked[-_SEAM:]
            self._seam = (len(seam), crc32(seam))
            self.position += len(new)
        return new

    def rewind(self) -> None:
        self.position = 0
        self._seam = (0, 0)
        self.lines = LineBuffer()

    def unread(self) -> int:
        """A gzipped file counts with its packed size."""
        waiting = [file for file in self.files if file.changed]
        sizes = [file.length - (0 if file.gzipped else self.position) for file in waiting]
        return max([0, *sizes])

    def save(self, is_place: bool) -> SavedLog:
        return SavedLog(
            run=self.run,
            marks=list(self._marks),
            seam=self._seam,
            position=self.position,
            history=self.history,
            inode=self.inode,
            pending=bytes(self.lines.pending),
            discarding=self.lines.discarding,
            is_place=is_place,
        )
