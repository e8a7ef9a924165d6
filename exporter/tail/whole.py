"""Reads files to their end, for the commands that run once."""

import codecs
import gzip
import io
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from exporter.errors import InputError
from exporter.tail.file import GZIP_MAGIC, HEAD
from exporter.tail.finder import Found
from exporter.tail.lines import BLOCK, LineBuffer
from exporter.tail.order import oldest_first
from exporter.tail.sink import LineSink

_READ_ERRORS = (OSError, EOFError, zlib.error)


def reading_order(files: list[Found]) -> list[Found]:
    """One source's files, the oldest first, less those that only repeat the start of another."""
    heads = {file.path: _head(file) for file in files} if len(files) > 1 else {}
    kept = oldest_first(files, lambda file: file.name, lambda file: heads[file.path])
    for file in sorted(files, key=lambda file: (file.name.live, not file.path.endswith(".gz"))):
        head = heads.get(file.path)
        alike = (other for other in kept if head and other is not file and heads[other.path].startswith(head))
        if any(_is_start_of(file, other) for other in alike):
            kept.remove(file)
    return kept


def _is_start_of(file: Found, other: Found) -> bool:
    """A gzip that is still being written counts as far as it goes."""
    with suppress(OSError, zlib.error), open(file.path, "rb") as first, open(other.path, "rb") as second:
        longer = _unpacked(second)
        with suppress(EOFError):
            for block in iter(partial(_unpacked(first).read1, BLOCK), b""):
                if _read_or_nothing(longer, len(block)) != block:
                    return False
        return True
    return False


def _read_or_nothing(stream: io.BufferedIOBase, size: int) -> bytes:
    try:
        return stream.read(size)
    except EOFError:
        return b""


def _head(file: Found) -> bytes:
    if stat.S_ISREG(file.status.st_mode):  # a pipe can be read only once
        with suppress(*_READ_ERRORS), open(file.path, "rb") as raw:
            return _unpacked(raw).read1(HEAD)
    return b""


def read_whole(path: str, sink: LineSink, progress: Callable[[int], None]) -> None:
    """Reads a file, or standard input for `-`. `progress` is given the bytes read from disk, in steps."""
    lines = LineBuffer()
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as raw:
            done = 0
            for block in _blocks(raw):
                lines.push(block, sink)
                position = raw.tell() if raw.seekable() else done + len(block)
                progress(position - done)
                done = position
    except _READ_ERRORS as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    lines.flush(sink)


def _unpacked(raw: io.BufferedReader) -> gzip.GzipFile | io.BufferedReader:
    return gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_MAGIC) else raw


def _blocks(raw: io.BufferedReader) -> Iterator[bytes]:
    stream = _unpacked(raw)
    blocks = iter(partial(stream.read, BLOCK), b"")
    if stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # a PowerShell redirect
        return (text.encode() for text in codecs.iterdecode(blocks, "utf-16", "replace"))
    return blocks
