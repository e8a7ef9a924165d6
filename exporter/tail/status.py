"""What a reader can say about its own sight."""

from typing import NamedTuple


class FileStatus(NamedTuple):
    source: str
    path: str
    size: int
    unread: int
    error: str


class ReaderStatus(NamedTuple):
    files: list[FileStatus]
    unread_bytes: int
    sources_without_files: int
