"""One source's lines, decoded and handed to the member that wrote each of them."""

from collections.abc import Callable
from typing import Final

from exporter import limits
from exporter.events.member import Member
from exporter.events.memory import SavedMember
from exporter.events.observer import Observer
from exporter.events.options import Options
from exporter.formats.decoder import NOT_ETCD, SKIP_REASONS, TOO_LONG, Decoder, Sink
from exporter.formats.prefix import Sender
from exporter.formats.record import Record
from exporter.formats.trial import try_line, whole_record
from exporter.metrics.snapshot import Snapshot
from exporter.metrics.spec import counter
from exporter.metrics.store import Store
from exporter.saved import SavedFeed

_NO_ROOM: Final = "too_many_sources"
_MOST_SENDERS: Final = 4 * limits.SOURCES

READ_BYTES: Final = counter("exporter_read_bytes_total", "Bytes of log counted, unpacked.")
SKIPPED: Final = counter(
    "exporter_lines_skipped_total", "Lines that were not counted.", reason=[*SKIP_REASONS, _NO_ROOM]
)
ROTATIONS: Final = counter("exporter_rotations_total", "Times that the log went on in a new file.")
GAPS: Final = counter(
    "exporter_gaps_total", "Times that lines were, or may have been, gone before being read."
)
METRICS: Final = [READ_BYTES, SKIPPED, ROTATIONS, GAPS]


class Members:
    """Every member by its source label. Two files can hold the same container's lines."""

    def __init__(self, options: Options, saved: dict[str, SavedMember]) -> None:
        self.options = options
        self.saved = saved
        self.active: dict[str, Member] = {}
        self.observe: Callable[[str, Feed], Observer] | None = None

    def open(self, name: str, feed: "Feed") -> Member:
        member = self.active.get(name)
        if member is None:
            saved = self.saved.pop(name, None) or SavedMember()
            member = self.active[name] = Member(self.options, saved, feed.sampled, feed.live)
        return member

    def forget(self, name: str) -> None:
        self.saved.pop(name, None)
        self.active.pop(name, None)


class Feed(Sink):
    def __init__(self, members: Members, saved: SavedFeed, sampled: bool, live: bool) -> None:
        self.name = saved.name
        self.sampled = sampled
        self.live = live
        self.counting = True
        self.path = ""  # of the file being read, where that is one at a time
        self.decoder = Decoder(self)
        self._members = members
        self._restore(saved)

    def _restore(self, saved: SavedFeed) -> None:
        self.member_names = dict(saved.senders)  # of the senders that have written a line of etcd's
        self._first_host = saved.first_host
        self._first_program = saved.first_program
        self._senders: dict[str, Member] = {}
        self._store = Store([], saved.counts)
        self._read_bytes = self._store.counter(READ_BYTES)
        self._skipped = self._store.counters(SKIPPED)
        self._rotations = self._store.counter(ROTATIONS)
        self._gaps = self._store.counter(GAPS)
        self.decoder.partials.restore(saved.partials)
        self._own = self._members.open(self.name, self)
        for name in self.member_names.values():
            self._members.open(name, self)

    def lines(self, data: bytes) -> None:
        if self.counting:
            self._read_bytes.value += len(data)
        self.decoder.decode(data.decode("utf-8", "replace"))

    def accept(self, record: Record, sender: Sender) -> None:
        member = self._senders.get(sender.key)
        if member is None:
            member = self._introduce(record, sender)
            if member is None:
                return
        if not (member if self.counting else member.shadow()).accept(record):
            self.skip(NOT_ETCD)

    def _introduce(self, record: Record, sender: Sender) -> Member | None:
        """A sender is believed, panics and all, only once it has written a line that is clearly etcd's."""
        name = self.member_names.get(sender.key)
        if name is None:
            if not self._own.recognises(record):
                self.skip(NOT_ETCD)
                return None
            if sender.program and not sender.is_named_etcd and not self._own.is_sure_of(record):
                return self._watched(self.name)
            name = self._name_for(sender)
            if name not in self._members.active and len(self._members.active) > limits.SOURCES:
                self.skip(_NO_ROOM)
                return None
        member = self._watched(name)
        if len(self.member_names) < _MOST_SENDERS:
            self.member_names[sender.key] = name
            self._senders[sender.key] = member
        return member

    def _name_for(self, sender: Sender) -> str:
        """The first machine and program in a file have the file's name, and any others add theirs."""
        if sender.container:
            return sender.container
        self._first_host = self._first_host or sender.host
        if sender.host and sender.host != self._first_host:
            return f"{self.name}/{sender.host}"
        self._first_program = self._first_program or sender.program
        is_another = sender.program and sender.program != self._first_program
        return f"{self.name}/{sender.program}" if is_another else self.name

    def _watched(self, name: str) -> Member:
        member = self._members.open(name, self)
        if self._members.observe is not None:
            member.context.observer = self._members.observe(name, self)
        return member

    def skip(self, reason: str) -> None:
        if self.counting:
            self._skipped[reason].value += 1

    def skipped(self) -> dict[str, int]:
        return {reason: int(lines.value) for reason, lines in self._skipped.items() if lines.value}

    def line_too_long(self) -> None:
        self.decoder.line_number += 1
        self.skip(TOO_LONG)

    def is_record(self, line: bytes) -> bool:
        return try_line(line, self.decoder.partials) is not None

    def is_finished(self, line: bytes, settled: bool) -> bool:
        record = whole_record(line, self.decoder.partials, settled)
        # Text that is cut short still decodes, but no longer to a message that we know.
        return record is not None and (
            "text" not in record or self._own.routes.find(record["msg"]) is not None
        )

    def end_run(self) -> None:
        self.decoder.flush()

    def rotated(self) -> None:
        self._rotations.value += 1

    def gap(self) -> None:
        self._gaps.value += 1

    def start_over(self) -> None:
        for name in [self.name, *self.member_names.values()]:
            self._members.forget(name)
        self._restore(SavedFeed(self.name))

    def snapshot(self) -> Snapshot:
        return self._store.snapshot()

    def save(self) -> SavedFeed:
        return SavedFeed(
            name=self.name,
            senders=dict(self.member_names),
            first_host=self._first_host,
            first_program=self._first_program,
            partials=self.decoder.partials.save(),
            counts=self.snapshot(),
        )
