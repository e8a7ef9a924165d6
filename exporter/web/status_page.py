"""The page at `/`."""

from html import escape

from exporter.view import View
from exporter.web.server import Response


def status_page(view: View, ready: bool) -> Response:
    files = "".join(f"<li>{escape(ascii(file.path))}</li>" for file in view.files)
    body = f'<!doctype html><title>etcd-log-exporter</title><a href="metrics">Metrics</a><ul>{files}</ul>'
    return Response(200, body.encode(), {"Content-Type": "text/html; charset=utf-8"})
