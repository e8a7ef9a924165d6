"""The encodings that are not JSON. Each reader gives the prefix before etcd's line, and the record."""

import re
from typing import Final

from exporter.formats.json_object import parse_object
from exporter.formats.record import LEVELS, Record
from exporter.formats.wordings import translate

Found = tuple[str, Record] | None

_TEXT_LEVELS: Final = {
    " C": "fatal",
    " E": "error",
    " W": "warn",
    " N": "info",
    " I": "info",
    " D": "debug",
    " T": "debug",
}
_TEXT_STAMP_LENGTH: Final = len("2020-01-01 12:00:00.123456")
_RAFT: Final = re.compile(r"raft(\d\S{0,15} \S{1,20}) (DEBUG|INFO|WARN|ERROR|FATAL): ")
_CONSOLE: Final = re.compile(rf"\t({'|'.join(LEVELS)})\t(?:([\w.-]+)\t)?([^\s]+\.go:\d+)\t", re.IGNORECASE)
_RAFT_MESSAGE: Final = re.compile(r"(?:raft\.node: )?[0-9a-f]{12,16}[ ']")
_RUNTIME_CRASH: Final = ("panic: ", "fatal error: ")


def read_marked(line: str) -> Found:
    """A line in any of the encodings that have a time and a level."""
    found = _read_text(line) if "|" in line else None
    if found is None and "\t" in line:
        found = _read_console(line)
    return _read_raft_text(line) if found is None and "raft" in line else found


def _read_text(line: str) -> Found:
    """`2020-01-01 12:00:00.123456 W | etcdserver: message`"""
    bar = line.find(" | ")
    while bar >= 0 and line[bar - 2 : bar] not in _TEXT_LEVELS:
        bar = line.find(" | ", bar + 1)
    colon = line.find(": ", bar)
    if bar < 0 or colon < 0:
        return None
    head = line[: bar - 2]
    if head.endswith("]"):  # --debug adds [file.go:12]
        head = head.rpartition(" [")[0]
    stamp = head[-_TEXT_STAMP_LENGTH:]
    record = text_record(line[colon + 2 :], _TEXT_LEVELS[line[bar - 2 : bar]], line[bar + 3 : colon])
    record["ts"] = stamp + "Z"
    return head[:-_TEXT_STAMP_LENGTH], record


def _read_raft_text(line: str) -> Found:
    """`raft2020/01/01 12:00:00 INFO: message`"""
    head = _RAFT.search(line)
    if head is None:
        return None
    record = text_record(line[head.end() :], head.group(2).lower(), "raft")
    record["ts"] = head.group(1).replace("/", "-")
    return line[: head.start()], record


def text_record(message: str, level: str, package: str) -> Record:
    record = translate(message) or {"msg": message}
    record["level"] = level
    record["caller"] = package
    record["text"] = message
    record["unsampled"] = True
    return record


def _read_console(line: str) -> Found:
    """Time, level, logger, caller, message and fields, with tabs between them."""
    head = _CONSOLE.search(line)
    if head is None:
        return None
    message, _, fields = line[head.end() :].partition("\t")
    record = parse_object(fields[: fields.rfind("}") + 1]) or {}
    prefix, space, stamp = line[: head.start()].rpartition(" ")
    record.update(ts=stamp, level=head.group(1), logger=head.group(2), caller=head.group(3), msg=message)
    return prefix + space, record


def read_bare(message: str) -> Record | None:
    """A message with no time or level: the text format as the journal keeps it, or the Go runtime's."""
    record = translate(message)
    if record is None:
        if message.startswith(_RUNTIME_CRASH):
            return {"level": "panic", "msg": message, "runtime": True}
        if _RAFT_MESSAGE.match(message) is None:
            return None
        record = {"level": "info", "msg": message}
    record["text"] = message
    record["unsampled"] = True
    return record
