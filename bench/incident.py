"""A made-up etcd 3.5 member with a sick disk under Kubernetes.

Each stall holds up a few requests, which all log when it ends. As in real incidents, nearly half of
the lines are traces, a quarter are slow applies and a fifth are request stats.
"""

import json
from collections.abc import Iterator
from random import Random

from bench.entry import Entry, duration, moment, stamp
from bench.keys import Keys

Entries = Iterator[Entry]

RETRY = "waiting for ReadIndex response took too long, retrying"
HEARTBEAT = (
    "leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk"
)


class Incident:
    """An endless log, the same for the same seed. No line is older than the one before it."""

    def __init__(self, seed: int, *, distinct: bool = False) -> None:
        self.random = Random(seed)
        self.keys = Keys(self.random, distinct=distinct)
        self.members = [f"{self.random.getrandbits(64):x}" for _ in range(3)]
        self.leader = self.members[0]
        self.now = 1_780_000_000 + self.random.uniform(0, 1e7)
        self.revision = self.random.randrange(10**5, 10**7)
        self.term = 2

    def __iter__(self) -> Entries:
        yield from self.election()
        while True:
            yield from self.stall()
            if self.random.random() < 0.08:
                yield from self.compaction()
            if self.random.random() < 0.02:
                yield from self.election()

    def entry(self, level: str, caller: str, message: str, fields: dict, text: str = "") -> Entry:
        self.now += self.random.uniform(5e-6, 2e-4)
        return Entry(moment(self.now), level, caller, message, fields, text)

    def stall(self) -> Entries:
        random = self.random
        length = min(0.11 + random.lognormvariate(-1.3, 1.2), 50)
        self.now += random.expovariate(0.5)
        end = self.now + length
        request_id = random.getrandbits(63)
        while self.now + 0.5 < end and random.random() < 0.7:
            self.now += 0.5
            fields = {"sent-request-id": request_id, "retry-timeout": "500ms"}
            text = f"etcdserver: {RETRY} (sent-request-id: {request_id}, retry-timeout: 500ms)"
            yield self.entry("warn", "etcdserver/v3_server.go:920", RETRY, fields, text)
        self.now = max(self.now, end)
        if length > 1:
            yield from self.slow_sync(length)
        if random.random() < 0.6:
            steps = {
                "read index received": length,
                "applied index is now lower than readState.Index": random.uniform(2e-6, 2e-4),
            }
            detail = f"readStateIndex:{self.revision + 9}; appliedIndex:{self.revision + 7};"
            yield self.trace("linearizableReadLoop", detail, length + 3e-4, steps)
        for _ in range(min(1 + int(random.expovariate(0.2) * (0.5 + length)), 60)):
            request = self.read if random.random() < 0.58 else self.write
            yield from request(random.uniform(0.101, length))

    def read(self, took: float) -> Entries:
        random = self.random
        kind, end, count = random.random(), "", 1
        if kind < 0.65:
            key = self.keys.probe() if kind < 0.08 else self.keys.single()
            request = f'key:"{key}" ' + random.choice(["", "limit:1 "])
        else:
            key, end = self.keys.range()
            option = "count_only:true " if kind < 0.85 else random.choice(["", "limit:500 ", "limit:10000 "])
            count = 0 if kind < 0.85 else random.randrange(500)
            request = f'key:"{key}" range_end:"{end}" {option}'
        size = 7 + count * random.randrange(300, 9000)
        detail = f"range_begin:{key}; range_end:{end};"
        if random.random() < 0.03:
            yield self.slow_apply(took, "read-only range ", request, "", error="context canceled")
        else:
            detail += f" response_count:{count}; response_revision:{self.revision};"
            yield self.slow_apply(
                took, "read-only range ", request, f"range_response_count:{count} size:{size}"
            )
        agreement, index = "agreement among raft nodes before linearized reading", "in-memory index tree"
        yield self.trace(
            "range", detail, took + 4e-5, self.steps(took, agreement, f"range keys from {index}")
        )
        if took > 0.3:
            yield self.request_stats(took, "Range", request, (0, len(key) + len(end) + 2, count, size))

    def write(self, took: float) -> Entries:
        random = self.random
        self.revision += random.randrange(1, 9)
        key, size, kind = self.keys.single(), random.randrange(300, 9000), random.random()
        put = f'request_put:<key:"{key}" value_size:{size} >'
        success = f'request_delete_range:<key:"{key}" > ' if kind > 0.93 else put
        revision = 0 if kind < 0.2 else self.revision - random.randrange(1, 500)
        failure = f'request_range:<key:"{key}" > ' if revision else ""
        compare = f'target:MOD key:"{key}" mod_revision:{revision} '
        txn = f"compare:<{compare}> success:<{success}> failure:<{failure}>"
        if random.random() < 0.12:
            header = f'ID:{random.getrandbits(63)} username:"kube-apiserver-etcd-client" auth_revision:1 '
            grant = f"lease_grant:<ttl:15-second id:{random.getrandbits(63):016x}>"
            body = grant if random.random() < 0.25 else f"txn:<{txn}>"
            yield self.slow_apply(took, "", f"header:<{header}> {body}", f"size:{random.randrange(16, 43)}")
        detail = f"read_only:false; response_revision:{self.revision}; number_of_response:1;"
        yield self.trace(
            "transaction", detail, took + 4e-5, self.steps(took, "process raft request", "compare")
        )
        if took > 0.3:
            yield self.request_stats(took, "Txn", txn, (1, size + len(key), 0, 41))

    def steps(self, took: float, wait: str, work: str) -> dict[str, float]:
        share = self.random.uniform(0.3, 0.7)
        return {wait: took * share, work: took * (0.99 - share)} if share < 0.38 else {wait: took * 0.999}

    def slow_apply(self, took: float, prefix: str, request: str, response: str, **error: str) -> Entry:
        fields = {"took": duration(took), "expected-duration": "100ms", "prefix": prefix}
        fields |= {"request": request, "response": response, **error}
        result = f"error:{error['error']}" if error else response
        text = (
            f'etcdserver: {prefix}request {json.dumps(request)} with result "{result}"'
            f" took too long ({fields['took']}) to execute"
        )
        return self.entry("warn", "etcdserver/util.go:170", "apply request took too long", fields, text)

    def trace(self, operation: str, detail: str, took: float, steps: dict[str, float]) -> Entry:
        name = f"trace[{self.random.getrandbits(31)}]"
        fields = {
            "detail": f"{{{detail} }}",
            "duration": duration(took),
            "start": stamp(moment(self.now - took)),
            "end": stamp(moment(self.now)),
            "steps": [f"{name} '{step}'  (duration: {duration(time)})" for step, time in steps.items()],
            "step_count": len(steps),
        }
        return self.entry("info", "traceutil/trace.go:171", f"{name} {operation}", fields)

    def request_stats(self, took: float, method: str, content: str, sizes: tuple[int, ...]) -> Entry:
        fields = {
            "start time": stamp(moment(self.now - took)),
            "time spent": duration(took + 1e-4),
            "remote": f"127.0.0.1:{self.random.randrange(32768, 61000)}",
            "response type": f"/etcdserverpb.KV/{method}",
            **dict(
                zip(("request count", "request size", "response count", "response size"), sizes, strict=True)
            ),
            "request content": content,
        }
        return self.entry("warn", "v3rpc/interceptor.go:197", "request stats", fields)

    def slow_sync(self, length: float) -> Entries:
        took, late = duration(length), duration(length - 0.2)
        text = f"wal: sync duration of {took}, expected less than 1s"
        yield self.entry(
            "warn", "wal/wal.go:805", "slow fdatasync", {"took": took, "expected-duration": "1s"}, text
        )
        for peer in self.members[1:] if self.leader == self.members[0] else ():
            fields = {"to": peer, "heartbeat-interval": "100ms", "expected-duration": "200ms"}
            text = f"failed to send out heartbeat on time (exceeded the 100ms timeout for {late}, to {peer})"
            fields["exceeded-duration"] = late
            yield self.entry("warn", "etcdserver/raft.go:416", HEARTBEAT, fields, f"etcdserver: {text}")

    def compaction(self) -> Entries:
        revision, checksum = self.revision - 2000, self.random.getrandbits(32)
        text = f"mvcc: store.index: compact {revision}"
        yield self.entry("info", "mvcc/index.go:214", "compact tree index", {"revision": revision}, text)
        took, used = self.random.uniform(0.02, 0.9), self.random.randrange(7000, 18000) * 4096
        self.now += took
        fields = {"compact-revision": revision, "took": duration(took), "hash": checksum}
        fields |= {"current-db-size-bytes": 76132352, "current-db-size": "76 MB"}
        fields |= {"current-db-size-in-use-bytes": used, "current-db-size-in-use": f"{used / 1e6:.0f} MB"}
        text = f"mvcc: finished scheduled compaction at {revision} (took {duration(took)})"
        yield self.entry(
            "info", "mvcc/kvstore_compaction.go:72", "finished scheduled compaction", fields, text
        )
        fields = {"hash": checksum, "revision": revision, "compact-revision": revision - 2400}
        yield self.entry("info", "mvcc/hash.go:151", "storing new hash", fields)

    def election(self) -> Entries:
        me, term = self.members[0], self.term
        yield self.raft(f"{me} is starting a new election at term {term}")
        yield self.raft(f"{me} became pre-candidate at term {term}")
        yield self.raft(f"raft.node: {me} lost leader {self.leader} at term {term}")
        self.now += self.random.uniform(0.01, 2)
        self.leader, self.term = self.random.choice(self.members), term + 1
        yield self.raft(f"{me} became {'leader' if self.leader == me else 'follower'} at term {self.term}")
        yield self.raft(f"raft.node: {me} elected leader {self.leader} at term {self.term}")

    def raft(self, message: str) -> Entry:
        return self.entry("info", "etcdserver/zap_raft.go:77", message, {}, f"raft: {message}")
