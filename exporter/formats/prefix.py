"""What the text before etcd's line says about who wrote it."""

import re
from functools import lru_cache
from typing import Final

_NAME: Final = re.compile(r"\w[\w.-]{0,252}", re.ASCII)
_HOST: Final = re.compile(r"[A-Za-z][\w.-]{0,252}|\d+(?:\.\d+){3}|[\da-f:]{0,36}::[\da-f:]{0,36}", re.ASCII)
_LONGEST_PREFIX: Final = 1024
_KUBELET_STAMP: Final = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}(?:Z|[+-]\d\d:\d\d) ")


class Sender:
    """The writer of a line. Parts that the prefix does not give are empty."""

    def __init__(self, container: str, host: str, program: str) -> None:
        self.container = container
        self.host = host
        self.program = program
        self.key = f"{container} {host} {program}"


UNNAMED: Final = Sender("", "", "")


def read_sender(prefix: str) -> Sender:
    if not prefix or len(prefix) > _LONGEST_PREFIX:
        return UNNAMED
    words = prefix.split()
    if not words:
        return UNNAMED
    if words[0].startswith("[pod/"):  # kubectl logs --prefix
        return _container(words[0].split("/")[1])
    if len(words) > 1 and words[1] == "|":  # Compose
        return _container(words[0])
    if not prefix.endswith(": "):
        return UNNAMED
    if len(words) == 1:  # talosctl
        return on_host(words[0][:-1], "")
    program, bracket, _ = words[-1][:-1].partition("[")  # syslog and the journal
    return on_host(words[-2] if bracket else "", program)


def on_host(host: str, program: str) -> Sender:
    return _on_host(host[:256], program[:64])


@lru_cache(maxsize=256)
def _on_host(host: str, program: str) -> Sender:
    return Sender("", host if _HOST.fullmatch(host) else "", program)


def _container(name: str) -> Sender:
    return Sender(name, "", "") if _NAME.fullmatch(name) else UNNAMED


def drop_repeated_stamps(prefix: str, line: str) -> str:
    """`kubectl logs --timestamps` stamps every piece of a split line, even in the middle of a word."""
    if not prefix.endswith(("Z ", "0 ", "5 ")):  # how a zone ends
        return line
    zone = "Z " if prefix.endswith("Z ") else prefix[-7:]
    if zone in line and _KUBELET_STAMP.search(prefix[-36:]):
        return _KUBELET_STAMP.sub("", line)
    return line
