"""Who the member is. Start-up lines say it all; later lines say parts of it."""

import re
from typing import Final

from exporter.events.context import Context
from exporter.formats.record import Record, text_field
from exporter.metrics.spec import OPEN, gauge

MEMBER_INFO: Final = gauge(
    "member_info",
    "The member's ids, name and etcd version, as far as its log has said them.",
    member_id=OPEN,
    cluster_id=OPEN,
    name=OPEN,
    version=OPEN,
)
METRICS: Final = [MEMBER_INFO]

_FIELDS: Final = {
    "local-member-id": "member_id",
    "cluster-id": "cluster_id",
    "name": "name",
    "etcd-version": "version",
    "local-server-version": "version",
}
_PUBLISHED_NAME: Final = re.compile(r"\{Name:(\S+) ")
_LONGEST: Final = 253


def learn_identity(context: Context, record: Record) -> None:
    for field, label in _FIELDS.items():
        set_identity(context, label, text_field(record, field))
    published = _PUBLISHED_NAME.match(text_field(record, "local-member-attributes"))
    if published is not None:
        set_identity(context, "name", published.group(1))


def set_identity(context: Context, label: str, value: str) -> None:
    identity = context.memory.identity
    if value and identity.get(label) != value and len(value) <= _LONGEST and value.isprintable():
        identity[label] = value
        context.store.clear(MEMBER_INFO)
        context.store.set(MEMBER_INFO, 1.0, *[identity.get(name, "") for name in MEMBER_INFO.labels])
