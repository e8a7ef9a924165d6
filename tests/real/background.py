"""Repeats requests in the background while a test does something else."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

Client = tuple[float, Callable[[int], object]]  # the pause between rounds, and what to do in round N


@contextmanager
def repeating(clients: Iterable[Client]) -> Iterator[None]:
    """A thread for each client. OSError is what faults cause, so it is dropped; others are raised."""
    done = Event()

    def repeat(pause: float, action: Callable[[int], object]) -> None:
        for number in itertools.count():
            with suppress(OSError):
                action(number)
            if done.wait(pause):
                return

    clients = list(clients)
    with ThreadPoolExecutor(len(clients)) as pool:
        running = [pool.submit(repeat, *client) for client in clients]
        try:
            yield
        finally:
            done.set()
    for client in running:
        client.result()
