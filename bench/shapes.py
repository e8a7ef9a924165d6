"""The forms in which a log reaches the disk. Each turns entries into lines, without the newline."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC
from random import Random

import orjson

from bench.entry import Entry, stamp

Shape = Callable[[Iterable[Entry]], Iterator[str]]


def _zap(entry: Entry) -> str:
    logger = {"logger": "raft"} if entry.text.startswith("raft: ") else {}
    head = {"level": entry.level, "ts": stamp(entry.time), **logger, "caller": entry.caller}
    return orjson.dumps({**head, "msg": entry.message, **entry.fields}).decode()


def _runtime_stamp(entry: Entry) -> str:
    return f"{stamp(entry.time)[:-1]}{entry.time.microsecond * 7 % 1000:03}Z"


def _journal_prefix(entry: Entry, program: str) -> str:
    return f"{entry.time:%b %d %H:%M:%S} control-1 {program}: "


def bare(entries: Iterable[Entry]) -> Iterator[str]:
    return map(_zap, entries)


def cri(entries: Iterable[Entry]) -> Iterator[str]:
    return (f"{_runtime_stamp(entry)} stderr F {_zap(entry)}" for entry in entries)


def text(entries: Iterable[Entry]) -> Iterator[str]:
    """etcd 3.4's default. It has no traces or request stats, so most lines are slow applies."""
    for entry in entries:
        if entry.text.startswith("raft: "):
            yield f"raft{entry.time:%Y/%m/%d %H:%M:%S} INFO: {entry.message}"
        elif entry.text:
            yield f"{entry.time.isoformat(' ', 'microseconds')} {entry.level[0].upper()} | {entry.text}"


def docker(entries: Iterable[Entry]) -> Iterator[str]:
    for entry in entries:
        record = {"log": _zap(entry) + "\n", "stream": "stderr", "time": _runtime_stamp(entry)}
        # Go's encoder escapes angle brackets, and request text is full of them.
        yield orjson.dumps(record).decode().replace("<", r"\u003c").replace(">", r"\u003e")


def journal(entries: Iterable[Entry]) -> Iterator[str]:
    return (_journal_prefix(entry, "etcd[812]") + _zap(entry) for entry in entries)


def journal_json(entries: Iterable[Entry]) -> Iterator[str]:
    """`journalctl -o json`, with all the fields that journald adds to a service's output."""
    boot, machine, journal_id, stream, run = (f"{Random(n).getrandbits(128):032x}" for n in range(5))
    constant = {
        "_BOOT_ID": boot,
        "_MACHINE_ID": machine,
        "_HOSTNAME": "control-1",
        "_TRANSPORT": "stdout",
        "_STREAM_ID": stream,
        "PRIORITY": "6",
        "SYSLOG_FACILITY": "3",
        "SYSLOG_IDENTIFIER": "etcd",
        "_PID": "812",
        "_UID": "113",
        "_GID": "119",
        "_COMM": "etcd",
        "_EXE": "/usr/bin/etcd",
        "_CMDLINE": "/usr/bin/etcd",
        "_CAP_EFFECTIVE": "0",
        "_SYSTEMD_CGROUP": "/system.slice/etcd.service",
        "_SYSTEMD_UNIT": "etcd.service",
        "_SYSTEMD_SLICE": "system.slice",
        "_SYSTEMD_INVOCATION_ID": run,
    }
    for number, entry in enumerate(entries):
        real = round(entry.time.replace(tzinfo=UTC).timestamp() * 1e6)
        uptime = real % 10**13
        cursor = f"s={journal_id};i={number:x};b={boot};m={uptime:x};t={real:x};x={real**2 % 2**64:x}"
        times = {"__REALTIME_TIMESTAMP": str(real), "__MONOTONIC_TIMESTAMP": str(uptime)}
        yield orjson.dumps({"__CURSOR": cursor, **times, **constant, "MESSAGE": _zap(entry)}).decode()


def mixed(entries: Iterable[Entry]) -> Iterator[str]:
    """The journal of k3s, where 1 line in 100 is from its embedded etcd."""
    for entry in entries:
        random = Random(stamp(entry.time))
        prefix = _journal_prefix(entry, "k3s[884]")
        yield prefix + _zap(entry)
        yield from (prefix + _neighbour(entry, random) for _ in range(99))


def _neighbour(entry: Entry, random: Random) -> str:
    kind, name = random.random(), f"web-{random.getrandbits(40):x}"
    klog = f"{entry.time:%m%d %H:%M:%S.%f}     884"
    if kind < 0.45:
        return (
            f'I{klog} reconciler_common.go:251] "operationExecutor.VerifyControllerAttachedVolume started'
            f' for volume \\"kube-api-access\\" pod \\"{name}\\"" pod="default/{name}"'
        )
    if kind < 0.65:
        return (
            f"E{klog} leaderelection.go:436] error retrieving resource lock kube-system/{name}:"
            " etcdserver: request timed out"
        )
    if kind < 0.98:
        message = f"Waiting for pod default/{name} to become ready"
        return f'time="{entry.time:%Y-%m-%dT%H:%M:%SZ}" level=info msg="{message}"'
    # The API server's etcd client logs with zap too.
    fields = {
        "level": "warn",
        "ts": stamp(entry.time),
        "logger": "etcd-client",
        "caller": "v3@v3.5.21/retry_interceptor.go:63",
        "msg": "retrying of unary invoker failed",
        "target": f"etcd-endpoints://0xc{random.getrandbits(36):09x}/127.0.0.1:2379",
        "attempt": 0,
        "error": "rpc error: code = DeadlineExceeded desc = context deadline exceeded",
    }
    return orjson.dumps(fields).decode()


SHAPES: dict[str, Shape] = {
    "json": bare,
    "distinct": bare,
    "gzip": bare,
    "cri": cri,
    "text": text,
    "docker": docker,
    "journal": journal,
    "journal-json": journal_json,
    "mixed": mixed,
}
