"""The exporter as a real process. $EXPORTER_COMMAND chooses another install of it."""

import os
import shlex
import signal
import ssl
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from tests.real.process import Process, free_port
from tests.real.scrape import Scrape
from tests.real.web import Response, fetch


def exporter_command() -> list[str]:
    configured = shlex.split(os.environ.get("EXPORTER_COMMAND", ""))
    return configured or [str(Path(sys.executable).with_name("etcd-log-exporter"))]


def run(*arguments: str | Path, **options) -> subprocess.CompletedProcess[str]:
    """Run a one-shot command, such as `metrics`, whatever its exit status."""
    command = [*exporter_command(), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=300, **options)


class Exporter:
    """`serve ARGUMENTS...` on a free port, with its output and state in `folder`.

    Entering `with` starts it and waits until it has caught up. The port and state outlast a restart.
    `tls` and `headers` are what a client needs to get past a --web.config.file.
    """

    def __init__(
        self,
        folder: Path,
        *arguments: str | Path,
        command: Sequence[str | Path] | None = None,
        env: Mapping[str, str] | None = None,
        tls: ssl.SSLContext | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        self._command = [*(command or exporter_command()), "serve", *arguments]
        self._env = {"XDG_STATE_HOME": str(folder / "state"), **(env or {})}
        self._tls = tls
        self._headers = headers

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_) -> None:
        self.stop()

    def start(self, *, wait: bool = True) -> None:
        command = [*self._command, f"--web.listen-address={self.address}"]
        self.process = Process(command, self.folder / "exporter.out", env=self._env, cwd=self.folder)
        if wait:
            try:
                self.wait_until_ready()
            except BaseException:
                self.kill()
                raise

    def wait_until_ready(self) -> None:
        self.process.wait_for(lambda: self.get("/readyz").status == 200, what="/readyz")

    def stop(self, number: int = signal.SIGTERM) -> int:
        return self.process.stop(number)

    def kill(self) -> int:
        return self.process.kill()

    def restart(self, number: int = signal.SIGTERM) -> None:
        self.stop(number)
        self.start()

    def get(self, path: str) -> Response:
        return fetch(self.url + path, tls=self._tls, headers=self._headers)

    def scrape(self) -> Scrape:
        response = self.get("/metrics")
        assert response.status == 200, response
        return Scrape(response.text)

    def value(self, name: str, /, **labels: str) -> float:
        """The sum of the matching samples in a new scrape."""
        return self.scrape().value(name, **labels)
