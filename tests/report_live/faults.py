"""Faults beyond those of tests.real.etcd: slow links between members, and a member short of CPU."""

import asyncio
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from tests.real.background import repeating
from tests.real.etcd import Cluster, Member
from tests.real.process import free_port


def throttled(member: Member, frozen: float = 0.3, running: float = 0.02) -> AbstractContextManager[None]:
    """Lets the member run only in short turns, as a tight CPU limit does."""

    def freeze(_: int) -> None:
        with member.paused():
            time.sleep(frozen)

    return repeating([(running, freeze)])


class Links:
    """Proxies in front of each member's peer port. `delay` is in seconds each way, by member."""

    def __init__(self, cluster: Cluster) -> None:
        self.delay = dict.fromkeys(cluster.members, 0.0)
        self._ports = {member: free_port() for member in cluster.members}
        for member, port in self._ports.items():
            member.start = partial(_start_behind, member.start, port)

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=asyncio.run, args=[self._serve(done)])
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    async def _serve(self, done: threading.Event) -> None:
        servers = [
            await asyncio.start_server(
                partial(self._connect, member), "127.0.0.1", int(member.peer_url.rpartition(":")[2])
            )
            for member in self._ports
        ]
        await asyncio.to_thread(done.wait)
        for server in servers:
            server.close()

    async def _connect(self, member, reader, writer) -> None:
        with suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._ports[member])
            await asyncio.gather(
                self._copy(member, reader, far_writer), self._copy(member, far_reader, writer)
            )
        writer.close()

    async def _copy(self, member, reader, writer) -> None:
        loop = asyncio.get_running_loop()
        due = 0.0
        while data := await reader.read(65536):
            due = max(due + 1e-6, loop.time() + self.delay[member])  # a link keeps the order
            loop.call_at(due, writer.write, data)
        loop.call_at(due + 1e-6, writer.close)


def _start_behind(start, port, program, flags) -> None:
    start(program, [*flags, f"--listen-peer-urls=http://127.0.0.1:{port}"])
