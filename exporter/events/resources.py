"""The `resource` label of a key. It never holds an object's name or namespace."""

import re
from typing import Final

_RENAMED: Final = {
    "minions": "nodes",
    "controllers": "replicationcontrollers",
    "ingress": "ingresses",
    "podsecuritypolicy": "podsecuritypolicies",
    "useridentities": "identities",
    "services/endpoints": "endpoints",
    "oauth/accesstokens": "oauthaccesstokens",
    "oauth/authorizetokens": "oauthauthorizetokens",
    "oauth/clients": "oauthclients",
    "oauth/clientauthorizations": "oauthclientauthorizations",
}
_RESOURCE: Final = re.compile(r"[a-z][a-z0-9-]{0,62}")
_GROUP: Final = re.compile(r"[a-z0-9][a-z0-9.-]{0,252}")
_FIRST_FOLDER: Final = re.compile(r"/?([A-Za-z][A-Za-z_-]{0,15}\d?[A-Za-z_-]{0,15})/")
_REMEMBERED: Final = 2048


class Resources:
    def __init__(self, kubernetes_roots: list[str], prefixes: dict[str, str]) -> None:
        self._roots = sorted([root.rstrip("/") + "/" for root in kubernetes_roots], key=len, reverse=True)
        self._prefixes = sorted(prefixes.items(), reverse=True)  # so a longer prefix comes first
        self._names: dict[str, str] = {}

    def of(self, key: str) -> str:
        if not key:
            return "none"
        for prefix, name in self._prefixes:
            if key.startswith(prefix):
                return name
        for root in self._roots:
            if key.startswith(root):
                return self._in_kubernetes(key, len(root))
        folder = _FIRST_FOLDER.match(key)
        return "other" if folder is None else folder.group(1)

    def _in_kubernetes(self, key: str, start: int) -> str:
        end = _segment_end(key, start)
        path = key[start:end]
        name = self._names.get(path)
        if name is not None:
            return name
        if _has_second_segment(path):
            path = key[start : _segment_end(key, end + 1)] + "/"
            name = self._names.get(path)
            if name is not None:
                return name
        name = _kubectl_name(path.removesuffix("/"))
        if name != "other":
            if len(self._names) >= _REMEMBERED:
                self._names.clear()
            self._names[path] = name
        return name


def _segment_end(key: str, start: int) -> int:
    end = key.find("/", start)
    return len(key) if end < 0 else end


def _has_second_segment(first: str) -> bool:
    return "." in first or first in ("services", "oauth")


def _kubectl_name(path: str) -> str:
    if path in _RENAMED:
        return _RENAMED[path]
    first, _, second = path.partition("/")
    if _RESOURCE.fullmatch(first):
        return first
    return f"{second}.{first}" if _GROUP.fullmatch(first) and _RESOURCE.fullmatch(second) else "other"
