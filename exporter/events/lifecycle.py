"""Starts, stops, crashes and changes of membership."""

from functools import partial
from typing import Final

from exporter.events.context import Context
from exporter.events.identity import learn_identity
from exporter.events.leadership import RAFT_ID, Leadership
from exporter.events.occurrences import Occurrences
from exporter.events.routes import Routes
from exporter.formats.record import Record

_SAME_CRASH_SECONDS: Final = 1.0


class Lifecycle:
    def __init__(self, context: Context, routes: Routes, events: Occurrences, leadership: Leadership) -> None:
        self._context = context
        self._events = events
        self._leadership = leadership
        routes.add("starting an etcd server", self._start)
        routes.add("starting etcd server", partial(learn_identity, context))
        routes.add("starting local member", partial(learn_identity, context))
        routes.add("restarting local member", self._restart)
        routes.add("forcing restart member", self._restart)
        routes.add_pattern(rf"newRaft {RAFT_ID} ", self._raft_started)
        routes.add("published local member to cluster through raft", self._published)
        routes.add("received signal; shutting down", self._stop)
        routes.add("closing etcd server", self._stop)
        routes.add("closed etcd server", self._stop)
        routes.add("added member", partial(self._membership, "member_added"))
        routes.add("removed member", partial(self._membership, "member_removed"))

    def crash(self, record: Record) -> None:
        """A logged panic is followed by the runtime's own, which can be several lines."""
        memory = self._context.memory
        now = self._context.now
        echo = memory.crashed_at is not None and abs(now - memory.crashed_at) < _SAME_CRASH_SECONDS
        if not (echo and "runtime" in record):
            self._events.count("crash", record)
        memory.crashed_at = now
        self._leadership.stopped()

    def _start(self, record: Record) -> None:
        memory = self._context.memory
        memory.stopped = memory.replaying = False
        memory.crashed_at = memory.defrag_started_at = None
        learn_identity(self._context, record)
        self._leadership.started()
        self._events.count("start", record)

    def _raft_started(self, record: Record) -> None:
        if self._context.memory.stopped:  # the start line itself was cut from the log
            self._context.memory.stopped = False
            self._leadership.started()

    def _restart(self, record: Record) -> None:
        self._context.memory.replaying = True
        learn_identity(self._context, record)

    def _published(self, record: Record) -> None:
        self._context.memory.replaying = False
        learn_identity(self._context, record)

    def _stop(self, record: Record) -> None:
        if not self._context.memory.stopped:
            self._events.count("stop", record)
        self._context.memory.stopped = True
        self._leadership.stopped()

    def _membership(self, event: str, record: Record) -> None:
        if not self._context.memory.replaying:  # a restart logs the WAL's old changes again
            self._events.count(event, record)
