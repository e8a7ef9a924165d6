"""Writes log lines for tests."""

import json
from datetime import UTC, datetime

EPOCH = 1_790_000_000
SLOW_APPLIES = "etcd_log_slow_apply_duration_seconds_count"
SLOW_SECONDS = "etcd_log_slow_apply_duration_seconds_sum"
SKIPPED = "etcd_log_exporter_lines_skipped_total"
GAPS = "etcd_log_exporter_gaps_total"
LIST_PODS = 'key:"/registry/pods/" range_end:"/registry/pods0" limit:500 '


def stamp(at=0.0):
    return datetime.fromtimestamp(EPOCH + at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def zap(message, at=0.0, level="info", caller="etcdserver/server.go:1", fields=None):
    record = {"level": level, "ts": stamp(at), "caller": caller, "msg": message, **(fields or {})}
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False)


def slow_apply(at=0.0, took="1.5s", request=LIST_PODS, prefix="read-only range ", **more):
    fields = {"took": took, "expected-duration": "100ms", "prefix": prefix, "request": request}
    fields |= {"response": "range_response_count:500 size:2400000", **more}
    return zap("apply request took too long", at, "warn", fields=fields)


def trace(operation, duration, steps, at=0.0):
    steps = [f"trace[7] '{name}'  (duration: {took})" for name, took in steps]
    return zap(f"trace[7] {operation}", at, fields={"detail": "{}", "duration": duration, "steps": steps})


def request_stats(spent, method="KV/Range", content=LIST_PODS, size=40, level="warn", at=0.0):
    fields = {"time spent": spent, "remote": "127.0.0.1:4", "response type": f"/etcdserverpb.{method}"}
    fields |= {"request size": size, "request content": content}
    return zap("request stats", at, level, fields=fields)


def raft(message, at=0.0):
    return zap(message, at, fields={"logger": "raft"})


def text(message, at=0.0, level="W", package="etcdserver"):
    return f"{stamp(at).replace('T', ' ')[:-1]} {level} | {package}: {message}"


def text_slow_apply(at=0.0, took="1.5s", request=LIST_PODS, result="range_response_count:500 size:2400000"):
    message = f'read-only range request {json.dumps(request)} with result "{result}" took too long ({took})'
    return text(f"{message} to execute", at)


def cri(line, tag="F", stream="stderr"):
    return f"2026-09-21T14:13:20.000000001Z {stream} {tag} {line}"


def docker(piece, stream="stderr"):
    return json.dumps({"log": piece, "stream": stream, "time": "2026-09-21T14:13:20.000000001Z"})


def journal(message, **fields):
    return json.dumps({"__REALTIME_TIMESTAMP": f"{EPOCH}000000", "MESSAGE": message, **fields})


def joined(*lines):
    return "".join(f"{line}\n" for line in lines).encode()
