"""A container's log as the runtime writes it and the kubelet rotates it. No kubelet runs."""

import gzip
import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

MAX_FILES = 5  # the kubelet's containerLogMaxFiles


class ContainerLog:
    """etcd's folder under `pods`, the stand-in for /var/log/pods. It is open inside `with`."""

    def __init__(self, pods: Path) -> None:
        self.folder = pods / "kube-system_etcd-node-1_5f0c1d7e9ab34c268d41e7b09a3c6f12" / "etcd"
        self.folder.mkdir(parents=True)
        self.live = self.folder / "0.log"
        self._clock = datetime(2026, 1, 1)

    def __enter__(self) -> Self:
        self._file = self.live.open("ab")
        return self

    def __exit__(self, *_) -> None:
        self._file.close()

    def write(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()

    def rotate(self) -> None:
        for _ in self.rotation_steps():
            pass

    def rotation_steps(self, *, reopen_fails: bool = False) -> Iterator[str]:
        """One rotation in the kubelet's order, pausing after each step. Writes may go on meanwhile."""
        for oldest in self._rotated()[: -(MAX_FILES - 2)]:
            oldest.unlink()
            yield "deleted the oldest"
        for plain in self._rotated():
            if plain.suffix != ".gz":
                yield from self._compress(plain)
        self._clock += timedelta(seconds=10)
        renamed = self.live.rename(f"{self.live}.{self._clock:%Y%m%d-%H%M%S}")
        yield "renamed"
        if reopen_fails:
            renamed.rename(self.live)
            yield "renamed back"
            return
        # containerd opens the new file before it lets go of the old one.
        successor = self.live.open("ab")
        yield "created the successor"
        self._file.close()
        self._file = successor
        yield "reopened"

    def _rotated(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self.live.name}.*"))

    def _compress(self, plain: Path) -> Iterator[str]:
        partial = Path(f"{plain}.tmp")
        with plain.open("rb") as source, gzip.open(partial, "wb", compresslevel=6) as target:
            shutil.copyfileobj(source, target)
        yield "compressed"
        partial.rename(f"{plain}.gz")
        yield "published the copy"
        plain.unlink()
        yield "deleted the original"
