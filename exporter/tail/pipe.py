"""Follows standard input."""

import logging
import os
import select
import time

from exporter.tail.follower import SETTLE_SECONDS
from exporter.tail.lines import BLOCK, BLOCKS_A_TURN, LineBuffer
from exporter.tail.sink import LineSink
from exporter.tail.status import FileStatus, ReaderStatus

logger = logging.getLogger(__name__)


class Pipe:
    def __init__(self, key: str, descriptor: int, sink: LineSink) -> None:
        self._key = key
        self._descriptor = descriptor
        self._sink = sink
        self._lines = LineBuffer()
        self._ended = False
        self._last_data_at = 0.0
        self._is_trickling = False

    def poll(self) -> bool:
        """Reads for a moment. True if nothing more is waiting."""
        total = 0
        while not self._ended and select.select([self._descriptor], [], [], 0)[0]:
            if total >= BLOCKS_A_TURN * BLOCK:
                return False
            block = os.read(self._descriptor, BLOCK)
            total += len(block)
            self._lines.push(block, self._sink)
            if not block:
                self._ended = True
                self._lines.flush(self._sink)
                self._sink.end_run()
                logger.warning("standard input has ended; the counts stay as they are")
        if total:
            self._last_data_at = time.monotonic()
        self._is_trickling = 0 < total < BLOCK // 2
        self._lines.offer(self._sink, time.monotonic() - self._last_data_at >= SETTLE_SECONDS)
        return True

    def wait_on(self) -> tuple[list[int], float]:
        """What to wait for, and how long. Waking for each line of a trickle would cost more than the line."""
        if self._is_trickling:
            return [], 0.05
        return [] if self._ended else [self._descriptor], 1.0

    def status(self) -> ReaderStatus:
        files = [] if self._ended else [FileStatus(self._key, "standard input", 0, 0, "")]
        return ReaderStatus(files, 0, int(self._ended))
