"""A small HTTP client for the servers that tests start."""

import ssl
import urllib.request
from collections.abc import Mapping
from typing import NamedTuple


class Response(NamedTuple):
    status: int
    text: str


def fetch(
    url: str,
    data: bytes | None = None,
    *,
    method: str | None = None,
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
    timeout: float = 30,
) -> Response:
    """Any status is a response; only a failed connection raises. Proxy settings are ignored."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPSHandler(context=tls) if tls else urllib.request.HTTPHandler())
    request = urllib.request.Request(url, data, dict(headers or {}), method=method)
    with opener.open(request, timeout=timeout) as response:
        return Response(response.status, response.read().decode(errors="replace"))
