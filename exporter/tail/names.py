"""What a file's path says: whose log it is, and how old a part of it."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from exporter.errors import printable

_ROTATED = re.compile(
    r"(?P<base>.+\.(?:log|txt|out|json|jsonl)|[^.]*[^.\d])[._-](?P<suffix>\d[\d._T:-]*|old|bak|orig)"
    r"|(?P<stem>.+)-(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3})(?P<extension>\.\w+)?"  # etcd's own
)
_POD_LOG = re.compile(
    r"(?P<root>.*)/(?P<namespace>[^/_]+)_(?P<pod>[^/_]+)_[^/_]+/(?P<container>[^/]+)/(?P<run>\d+)\.log"
)
_MUST_GATHER = re.compile(
    r"(?P<root>.*)/(?P<pod>[^/]+)/(?P<container>[^/]+)/(?P=container)/logs/"
    r"(?:current|(?P<previous>previous)(?:\.insecure)?|current\.insecure|rotated/(?P<run>\d+))\.log"
)
_COPY = re.compile(r"(.+?)[._-](?:\d[\d._-]*|copy|old|bak|backup)\.log")
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_LATEST = float("inf")


class LogName(NamedTuple):
    family: str  # equal for all the files of one source
    folders: tuple[str, ...]  # what can tell this source from another of the same name
    name: str
    container: str  # empty outside a pod's logs
    run: str  # equal for the files that one process wrote
    age: tuple[float, float, str]  # sorts the oldest first
    live: bool  # not yet rotated
    original: str = ""  # `etcd.1.log` can be a member, or a rotation of this run: only its content tells

    def choices(self) -> Iterator[str]:
        """Names for the source, the shortest first."""
        name = self.name if self.container in ("", "etcd") else f"{self.name}/{self.container}"
        for start in range(len(self.folders), -1, -1):
            yield printable("/".join((*self.folders[start:], name)))
        yield self.family


@lru_cache(maxsize=4096)
def read_name(path: str) -> LogName:
    """The path must be absolute."""
    folder, file_name = os.path.split(path)
    base, rotation, stamp = _before_rotation(file_name.removesuffix(".gz"))
    live = base == file_name
    run = printable(os.path.join(folder, base))
    pod = _POD_LOG.fullmatch(run) or _MUST_GATHER.fullmatch(run)
    if pod is None:
        name = base.removesuffix(".log") or base
        copy = _COPY.fullmatch(base)
        original = printable(os.path.join(folder, f"{copy[1]}.log")) if copy else ""
        return LogName(run, _parts(folder), name, "", run, (0, rotation, stamp), live, original)
    parts = pod.groupdict()
    folders = _parts(f"{parts['root']}/{parts.get('namespace', '')}")
    restart = float(parts["run"] or (1e9 if parts.get("previous") else _LATEST))
    family = "/".join((*folders, parts["pod"], parts["container"]))
    return LogName(family, folders, parts["pod"], parts["container"], run, (restart, rotation, stamp), live)


def _before_rotation(file_name: str) -> tuple[str, float, str]:
    """The name that the file had when it was live, and its place among that name's rotations."""
    found = _ROTATED.fullmatch(file_name)
    if found is None or _ADDRESS.fullmatch(found["suffix"] or ""):
        return file_name, _LATEST, ""
    if found["time"]:
        return found["stem"] + (found["extension"] or ""), 0, found["time"]
    base, suffix = found["base"], found["suffix"]
    if suffix.isdecimal() and len(suffix) < 6:
        # `etcd-1` and `etcd-2` are members; `syslog.1` and `etcd.log-1` are rotations.
        if "." not in file_name:
            return file_name, _LATEST, ""
        return base, -int(suffix), ""
    return (
        (base, 0, suffix) if "." in base or len(suffix.partition(".")[0]) >= 8 else (file_name, _LATEST, "")
    )


def _parts(folder: str) -> tuple[str, ...]:
    return tuple(part for part in folder.split("/") if part)


def distinct_names(logs: list[LogName], taken: set[str]) -> list[str]:
    """A name for each source, with folders added only as far as needed to tell it from the others."""
    choices = [list(log.choices()) for log in logs]
    while True:
        firsts = [each[0] for each in choices]
        clashing = [
            each for each in choices if len(each) > 1 and (each[0] in taken or firsts.count(each[0]) > 1)
        ]
        if not clashing:
            return firsts
        for each in clashing:
            del each[0]
