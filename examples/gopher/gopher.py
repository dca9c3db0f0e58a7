"""Gopher (RFC 1436) for webcrawl: a handler for the protocol, and a converter for its menus.

From this folder:

    webcrawl crawl gopher://localhost/ -s 'DOWNLOAD_HANDLERS={"gopher": "gopher.Handler"}' \\
        -s 'WEBCRAWL_CONVERTERS={"application/gopher-menu": "gopher.menu_as_html"}'
"""

import asyncio
from collections.abc import Iterator
from html import escape
from urllib.parse import quote, unquote_to_bytes, urlsplit

from scrapy import Request
from scrapy.http import Response

_TYPES = {"0": "text/plain", "1": "application/gopher-menu", "h": "text/html"}
_MOST_BYTES = 16 * 1024**2


class Handler:
    async def download_request(self, request: Request) -> Response:
        url = urlsplit(request.url)
        kind, selector = url.path[1:2] or "1", unquote_to_bytes(url.path[2:])
        if url.path in ("/robots.txt", "/sitemap.xml"):
            kind, selector = "0", url.path[1:].encode()
        if not selector.decode(
            "latin-1"
        ).isprintable():  # a line's end would start a second request
            return Response(request.url, status=400)
        # This address has passed the guard. Another look-up of the name might not.
        reader, writer = await asyncio.open_connection(request.meta["address"], url.port or 70)
        try:
            writer.write(selector + b"\r\n")
            body = b""
            while len(body) < _MOST_BYTES and (piece := await reader.read(2**20)):
                body += piece
        finally:
            writer.close()
        is_missing = body.startswith(b"3") and b"\t" in body.partition(b"\n")[0]
        headers = {"Content-Type": _TYPES.get(kind, "application/octet-stream")}
        return Response(request.url, status=404 if is_missing else 200, headers=headers, body=body)


def menu_as_html(content: bytes) -> Iterator[str]:
    for line in content.decode(errors="replace").splitlines():
        if len(fields := line[1:].split("\t")) >= 4:
            label, selector, host, port = fields[:4]
            url = f"gopher://{host}:{port}/{line[0]}{quote(selector)}"
            anchor = f'<a href="{escape(url)}">{escape(label)}</a>'
            yield f"<p>{escape(label) if line[0] == 'i' else anchor}</p>"
