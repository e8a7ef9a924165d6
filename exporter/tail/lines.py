"""Cuts a stream of blocks at its newlines, in bounded memory."""

from exporter import limits
from exporter.tail.sink import LineSink

BLOCK = 64 * 1024
BLOCKS_A_TURN = 256  # how much a reader takes before the loop may answer a scrape


class LineBuffer:
    def __init__(self, pending: bytes = b"", discarding: bool = False, zeros: int = 0) -> None:
        self.pending = bytearray(pending)
        self.discarding = discarding
        self._zeros = zeros  # truncation and power loss leave runs of them before a line

    def push(self, block: bytes, sink: LineSink) -> None:
        if not self.pending and not self.discarding:
            block = self._after_zeros(block, sink)
        newline = block.find(b"\n")
        length = len(self.pending) + (len(block) if newline < 0 else newline)
        if length > limits.LINE_BYTES and not self.discarding:
            self.pending.clear()
            self.discarding = True
            sink.line_too_long()
        if self.discarding:
            if newline < 0:
                return
            self.discarding = False
            block = block[newline + 1 :]
        end = block.rfind(b"\n") + 1
        if end:
            whole = b"".join((self.pending, memoryview(block)[:end]))
            self.pending.clear()
            sink.lines(whole)
        self.pending += block[end:]

    def _after_zeros(self, block: bytes, sink: LineSink) -> bytes:
        rest = block.lstrip(b"\0")
        self._zeros += len(block) - len(rest)
        if rest:
            if self._zeros > limits.LINE_BYTES and rest.startswith(b"\n"):
                sink.line_too_long()
                rest = rest[1:]
            self._zeros = 0
        return rest

    def offer(self, sink: LineSink, settled: bool) -> None:
        """Passes on a last line that lacks only its newline."""
        if self.pending and sink.is_finished(bytes(self.pending), settled):
            self.flush(sink)

    def flush(self, sink: LineSink) -> None:
        if self.pending:
            line = bytes(self.pending)
            self.pending.clear()
            sink.lines(line)
