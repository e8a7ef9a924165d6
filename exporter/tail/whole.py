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
    """While a file is being gzipped, both forms exist. The plain one is sure to be whole."""
    paths = {file.path for file in files}
    files = [file for file in files if not (file.path.endswith(".gz") and file.path[:-3] in paths)]
    return oldest_first(files, lambda file: file.name, _head)


def _head(file: Found) -> bytes:
    if stat.S_ISREG(file.status.st_mode):  # a pipe can be read only once
        with suppress(*_READ_ERRORS), open(file.path, "rb") as raw:
            return next(_blocks(raw), b"")[:HEAD]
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


def _blocks(raw: io.BufferedReader) -> Iterator[bytes]:
    stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_MAGIC) else raw
    blocks = iter(partial(stream.read, BLOCK), b"")
    if stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # a PowerShell redirect
        return (text.encode() for text in codecs.iterdecode(blocks, "utf-16", "replace"))
    return blocks
