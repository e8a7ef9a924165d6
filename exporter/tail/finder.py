"""Turns configured paths into files, grouped by source."""

import fnmatch
import glob
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from exporter.tail.names import LogName, read_name

USUAL_PLACES = (
    "/var/log/pods/kube-system_etcd-*/etcd",  # kubeadm, RKE2
    "/var/log/pods/openshift-etcd_etcd-*/etcd",
    "/var/log/etcd.log",  # Talos, kops
    "/var/log/etcd-events.log",  # kops
    "/var/log/etcd/etcd.log",
    "/var/log/k3s.log",
)
_LOG_FILE = re.compile(
    r".*\.(?:log|txt|out|jsonl)|[^.]*(?:syslog|messages|journal)[^.]*"
    r"|(?!.*\.(?:ya?ml|md|db|conf|service|sh|crt|key|pem|lock|pid|prom|om|metrics|html|tar)$).*etcd.*"
)
_OTHER_PACKING = (".xz", ".bz2", ".zst", ".zip", ".tar.gz", ".tgz")
_NEVER_LOGS = (".tmp", ".swp", *_OTHER_PACKING)

FileId = tuple[int, int]


class Wanted(NamedTuple):
    """One entry of the config's `sources`."""

    paths: tuple[str, ...]
    name: str = ""
    sampled: bool = True
    expected: bool = True  # false for the usual places, most of which are empty on any one machine


class Found(NamedTuple):
    path: str
    name: LogName
    status: os.stat_result
    pattern: str  # the configured path that gave it, with its source's name

    @property
    def id(self) -> FileId:
        return self.status.st_dev, self.status.st_ino


@dataclass
class FoundSource:
    wanted: Wanted
    log: LogName | None  # None for a source with a configured name
    files: list[Found] = field(default_factory=list)


@dataclass
class Listing:
    sources: dict[str, FoundSource] = field(default_factory=dict)
    denied: dict[str, str] = field(default_factory=dict)  # path: why it could not be looked at
    unmatched: list[str] = field(default_factory=list)  # expected paths that gave no file
    patterns: set[str] = field(default_factory=set)
    packed: list[str] = field(default_factory=list)  # logs in a form other than gzip, which are left out

    def layout(self) -> set[tuple[str, FileId]]:
        return {(file.path, file.id) for source in self.sources.values() for file in source.files}


def find(all_wanted: list[Wanted], following: bool) -> Listing:
    """When following, a file brings its rotated copies along, and one that is yet to come has a source."""
    return _Search(following).run(all_wanted)


class _Search:
    def __init__(self, following: bool) -> None:
        self._following = following
        self._listing = Listing()
        self._entries: dict[str, list[os.DirEntry[str]]] = {}
        self._claimed: set[FileId] = set()

    def run(self, all_wanted: list[Wanted]) -> Listing:
        for wanted in all_wanted:
            for pattern in wanted.paths:
                self._add_pattern(wanted, pattern)
        return self._listing

    def _add_pattern(self, wanted: Wanted, given: str) -> None:
        pattern = os.path.abspath(given)
        literal = not glob.has_magic(given) or os.path.lexists(pattern)
        paths: list[str] = []
        for match in [pattern] if literal else self._expand("/", pattern.strip("/").split("/")):
            if os.path.isdir(match):
                paths += self._logs_in(match, match)
            elif literal or self._is_readable_form(match):
                paths.append(match)
        named = {path: _name_of(path) for path in paths}
        if self._following:
            for path, name in list(named.items()):
                named = self._relatives(path, name) | named
        # Where a link and its target both match, the target names the source.
        origin = f"{wanted.name} {pattern}"
        self._listing.patterns.add(origin)
        added = [self._add(wanted, origin, path, named[path]) for path in sorted(named, key=os.path.islink)]
        if wanted.expected and not any(added):
            self._listing.unmatched.append(given)
            if self._following and (wanted.name or (literal and paths and os.path.splitext(pattern)[1])):
                self._source(wanted, read_name(pattern))

    def _expand(self, folder: str, parts: list[str]) -> Iterator[str]:
        """Like glob, which would hide a folder that we may not list."""
        if not parts:
            yield folder
        elif parts[0] == "**":
            yield from self._expand(folder, parts[1:])
            for entry in self._list(folder) if parts[1:] else ():
                if entry.is_dir(follow_symlinks=False):
                    yield from self._expand(entry.path, parts)
        elif glob.has_magic(parts[0]):
            for entry in self._list(folder):
                if fnmatch.fnmatchcase(entry.name, parts[0]) and not entry.name.startswith("."):
                    yield from self._expand(entry.path, parts[1:])
        else:
            yield from self._expand(os.path.join(folder, parts[0]), parts[1:])

    def _logs_in(self, folder: str, top: str) -> Iterator[str]:
        for entry in self._list(folder):
            if entry.is_dir(follow_symlinks=False):
                if entry.name != "lost+found":
                    yield from self._logs_in(entry.path, top)
            elif not entry.name.startswith(".") and self._is_readable_form(entry.path):
                name = _name_of(entry.path)
                # Beside etcd's container run others, and some of them are etcd's binary as a proxy.
                chosen = name.container in ("", "etcd") or (folder == top and not entry.is_symlink())
                if chosen and _LOG_FILE.fullmatch(os.path.basename(name.run)) and os.path.isfile(entry.path):
                    yield entry.path

    def _is_readable_form(self, path: str) -> bool:
        if path.endswith(_OTHER_PACKING) and ".log" in os.path.basename(path):
            self._listing.packed.append(path)
        return not path.endswith(_NEVER_LOGS)

    def _relatives(self, path: str, name: LogName) -> dict[str, LogName]:
        """The rotations and earlier runs beside a file, and beside its target if it is a link."""
        relatives = {}
        for origin in [path, os.path.realpath(path)] if os.path.islink(path) else [path]:
            family = read_name(origin).family
            for entry in self._list(os.path.dirname(origin)):
                other = read_name(entry.path)
                if other.family == family and entry.path != origin and not entry.name.endswith(_NEVER_LOGS):
                    own = family == name.family
                    relatives[entry.path] = other if own else name._replace(age=other.age, live=other.live)
        return relatives

    def _list(self, folder: str) -> list[os.DirEntry[str]]:
        if folder not in self._entries:
            self._entries[folder] = []
            try:
                with os.scandir(folder) as entries:
                    self._entries[folder] = sorted(entries, key=lambda entry: entry.name)
            except OSError as error:
                self._failed(folder, error)
        return self._entries[folder]

    def _add(self, wanted: Wanted, origin: str, path: str, name: LogName) -> bool:
        try:
            found = Found(path, name, os.stat(path), origin)
        except OSError as error:
            self._failed(path, error)
            return False
        if self._following and not stat.S_ISREG(found.status.st_mode):
            self._listing.denied[path] = "not a regular file; give a pipe as standard input (-)"
            return False
        if found.id not in self._claimed:
            self._claimed.add(found.id)
            self._source(wanted, name).files.append(found)
        return True

    def _source(self, wanted: Wanted, name: LogName) -> FoundSource:
        key = f"name:{wanted.name}" if wanted.name else name.family
        return self._listing.sources.setdefault(key, FoundSource(wanted, None if wanted.name else name))

    def _failed(self, path: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self._listing.denied[path] = error.strerror or str(error)


def _name_of(path: str) -> LogName:
    name = read_name(path)
    if not name.container and os.path.islink(path):  # as in /var/log/containers
        target = read_name(os.path.realpath(path))
        if target.container:
            return target
    return name
