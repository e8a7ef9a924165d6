"""The disk and the database: syncs, late heartbeats, compaction, defragmentation, sizes and alarms."""

from typing import Final

from exporter.events.context import Context
from exporter.events.routes import Routes
from exporter.formats.record import Record, size_field, text_field
from exporter.formats.times import parse_duration
from exporter.metrics.spec import Metric, gauge, histogram

_ALARMS: Final = {"NOSPACE": "no_space", "CORRUPT": "corrupt"}

SYNC: Final = histogram("slow_fdatasync_duration_seconds", 'WAL syncs over 1 s, from "slow fdatasync".')
HEARTBEAT: Final = histogram(
    "heartbeat_delay_seconds", "How late the leader's heartbeat was, once for each follower."
)
COMPACTION: Final = histogram("compaction_duration_seconds", 'From "finished scheduled compaction".')
DEFRAG: Final = histogram("defrag_duration_seconds", 'From "finished defragmenting directory".')
DB_SIZE: Final = gauge("db_size_bytes", "Size of the database at the last line that gave it.")
DB_IN_USE: Final = gauge("db_size_in_use_bytes", "The part of the database in use at that line.")
QUOTA: Final = gauge("quota_bytes", 'From "enabled backend quota".')
ALARM: Final = gauge(
    "alarm_active", '1 from "alarm raised" to "alarm disarmed".', alarm=list(_ALARMS.values())
)
METRICS: Final = [SYNC, HEARTBEAT, COMPACTION, DEFRAG, DB_SIZE, DB_IN_USE, QUOTA, ALARM]


class Storage:
    def __init__(self, context: Context, routes: Routes) -> None:
        self._context = context
        self._syncs = context.store.histogram(SYNC)
        self._heartbeats = context.store.histogram(HEARTBEAT)
        self._compactions = context.store.histogram(COMPACTION)
        self._defrags = context.store.histogram(DEFRAG)
        routes.add("slow fdatasync", self._slow_sync)
        routes.add(
            "leader failed to send out heartbeat on time; "
            "took too long, leader is overloaded likely from slow disk",
            self._late_heartbeat,
        )
        routes.add("finished scheduled compaction", self._compacted)
        routes.add("starting defragment", self._defrag_started)
        routes.add("defragmenting", self._sizes)
        routes.add("finished defragmenting directory", self._defragmented)
        routes.add("defragmented", self._defragmented)
        routes.add("recovered v3 backend", self._recovered)
        routes.add("recovered v3 backend from snapshot", self._recovered)
        routes.add("enabled backend quota", self._quota)
        routes.add("enabled backend quota with default value", self._quota)
        routes.add("alarm raised", self._alarm)
        routes.add("alarm disarmed", self._alarm)

    def _slow_sync(self, record: Record) -> None:
        seconds = parse_duration(record.get("took"))
        self._syncs.observe(seconds)
        self._context.stalls.add(self._context.now, seconds)
        self._context.note("slow_sync", seconds)

    def _late_heartbeat(self, record: Record) -> None:
        seconds = parse_duration(record.get("exceeded-duration"))
        self._heartbeats.observe(seconds)
        self._context.note("late_heartbeat", seconds)

    def _compacted(self, record: Record) -> None:
        seconds = parse_duration(record.get("took"))
        self._compactions.observe(seconds)
        self._sizes(record)
        self._context.note("compaction", seconds)

    def _defrag_started(self, record: Record) -> None:
        self._context.memory.defrag_started_at = self._context.now

    def _defragmented(self, record: Record) -> None:
        started = self._context.memory.defrag_started_at
        if "took" not in record and started is not None:  # the text format gives no duration
            seconds = max(0.0, self._context.now - started)
        else:
            seconds = parse_duration(record.get("took"))
        self._context.memory.defrag_started_at = None
        self._defrags.observe(seconds)
        self._sizes(record)
        self._context.note("defrag", seconds)

    def _sizes(self, record: Record) -> None:
        self._set_size(DB_SIZE, record, "current-db-size-bytes")
        self._set_size(DB_IN_USE, record, "current-db-size-in-use-bytes")

    def _recovered(self, record: Record) -> None:
        self._set_size(DB_SIZE, record, "backend-size-bytes")
        self._set_size(DB_IN_USE, record, "backend-size-in-use-bytes")

    def _quota(self, record: Record) -> None:
        self._set_size(QUOTA, record, "quota-size-bytes")

    def _set_size(self, metric: Metric, record: Record, field: str) -> None:
        size = size_field(record, field)
        if size >= 0:
            self._context.store.set(metric, size)

    def _alarm(self, record: Record) -> None:
        """etcd logs only the first member to raise an alarm, and the last to have it disarmed."""
        alarm = _ALARMS.get(text_field(record, "alarm"))
        if alarm is not None:
            raised = record["msg"] == "alarm raised"
            self._context.store.set(ALARM, 1.0 if raised else 0.0, alarm)
            self._context.note(f"alarm_raised_{alarm}" if raised else f"alarm_disarmed_{alarm}")
