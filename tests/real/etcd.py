"""A real etcd cluster on loopback, and the faults that make it log."""

import base64
import json
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from tests.real.background import repeating
from tests.real.components import need
from tests.real.process import Process, free_port, wait_for
from tests.real.scrape import Scrape
from tests.real.web import fetch

PROGRAMS = {"3.5": "etcd", "3.4": "etcd-3.4"}  # 3.4 logs text unless given --logger=zap

# Every request is then a slow apply. Past 100 a second, 3.5's logger drops lines.
EVERY_APPLY_IS_SLOW = "--experimental-warning-apply-duration=1ns"


def _encode(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


class Member:
    """One etcd process. Its standard error is `log`."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.log = folder / f"{name}.log"
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.peer_url = f"http://127.0.0.1:{free_port()}"

    def start(self, program: Path, flags: Sequence[str]) -> None:
        # etcd logs its command line, so nothing in it names a path of this machine.
        command = [
            "etcd",
            f"--name={self.name}",
            f"--data-dir=data/{self.name}",
            f"--listen-client-urls={self.url}",
            f"--advertise-client-urls={self.url}",
            f"--listen-peer-urls={self.peer_url}",
            f"--initial-advertise-peer-urls={self.peer_url}",
            *flags,
        ]
        # 3.4 refuses to start on Arm without this variable.
        env = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if platform.machine() == "aarch64" else {}
        self.process = Process(command, self.log, executable=program, cwd=self.log.parent, env=env)

    def call(self, path: str, request: dict, timeout: float = 30) -> dict:
        """One call through etcd's JSON gateway. A refusal raises OSError."""
        response = fetch(f"{self.url}/v3/{path}", json.dumps(request).encode(), timeout=timeout)
        if response.status != 200:
            raise OSError(f"{self.name} refused {path}: {response.text}")
        return json.loads(response.text)

    def put(self, key: str, value: str = "value") -> dict:
        return self.call("kv/put", {"key": _encode(key), "value": _encode(value)})

    def get(self, key: str) -> dict:
        return self.call("kv/range", {"key": _encode(key)})

    def list(self, prefix: str) -> dict:
        end = prefix[:-1] + chr(ord(prefix[-1]) + 1)
        return self.call("kv/range", {"key": _encode(prefix), "range_end": _encode(end)})

    def metrics(self) -> Scrape:
        """etcd's own metrics."""
        return Scrape(fetch(f"{self.url}/metrics").text)

    def is_leader(self) -> bool:
        status = self.call("maintenance/status", {}, timeout=2)
        return status.get("leader") == status["header"]["member_id"]

    def paused(self) -> AbstractContextManager[None]:
        return self.process.paused()

    @contextmanager
    def slow_disk(self, seconds: float = 1.2) -> Iterator[None]:
        """Delay each of the member's disk syncs."""
        command = [
            need("strace"),
            "--follow-forks",
            f"--attach={self.process.pid}",
            "--trace=fdatasync,fsync",
            f"--inject=fdatasync,fsync:delay_enter={round(seconds * 1e6)}",
        ]
        output = self.log.with_suffix(".strace")
        output.unlink(missing_ok=True)
        with Process(command, output) as strace:
            strace.wait_for(lambda: "attached" in strace.output(), what="strace to attach")
            yield


class Cluster:
    """Members m1, m2... with their logs and data in `folder`. They run inside `with`."""

    def __init__(self, folder: Path, size: int = 3, version: str = "3.5", flags: Sequence[str] = ()) -> None:
        self.members = [Member(folder, f"m{number + 1}") for number in range(size)]
        self.logs = [member.log for member in self.members]
        self.urls = [member.url for member in self.members]
        peers = ",".join(f"{member.name}={member.peer_url}" for member in self.members)
        self._program = need(PROGRAMS[version])
        self._flags = [f"--initial-cluster={peers}", *flags]

    def __enter__(self) -> Self:
        for member in self.members:
            member.start(self._program, self._flags)
        try:
            for member in self.members:
                member.process.wait_for(partial(member.get, "/ready"), what="a first read")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_) -> None:
        # A graceful stop would wait to hand over leadership to members that are stopping too.
        for member in self.members:
            member.process.kill()

    def leader(self, among: Sequence[Member] = ()) -> Member:
        """Wait for a leader. With a member paused, pass the others."""
        return wait_for(lambda: next(filter(Member.is_leader, among or self.members), None), what="a leader")

    def others(self, member: Member) -> list[Member]:
        return [other for other in self.members if other is not member]


def load(*members: Member, interval: float = 0.1) -> AbstractContextManager[None]:
    """Write and read Kubernetes-like keys through each member. Requests that a fault fails are dropped."""

    def on_a_pod(request: Callable[[str], object], number: int) -> None:
        request(f"/registry/pods/default/web-{number % 50}")

    # Reads have their own threads, so that they go on while a write is stuck.
    requests = [request for member in members for request in (member.put, member.get)]
    return repeating((interval, partial(on_a_pod, request)) for request in requests)
