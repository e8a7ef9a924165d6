"""Tells etcd's lines from those of other programs that use the same loggers, its own client among them."""

from typing import Final

from exporter.formats.record import Record, text_field

# The Go packages of etcd's server. Files and line numbers move between releases; these rarely do.
_PACKAGES: Final = frozenset(
    """
    api apply auth backend bbolt buckets cindex compactor discovery embed etcdhttp etcdmain etcdserver
    fileutil flags lease leasehttp membership mvcc netutil osutil pkg raft rafthttp read schedule schema
    snap storage store traceutil transport txn v2discovery v2http v2store v3alarm v3compactor v3discovery
    v3election v3lock v3rpc verify version wal zapgrpc
    """.split()  # noqa: SIM905
)
_LOGGERS: Final = ("raft", "bbolt")


def written_by_etcd(record: Record) -> bool:
    """For a record whose message no event rests on."""
    return text_field(record, "caller").partition("/")[0] in _PACKAGES or record.get("logger") in _LOGGERS
