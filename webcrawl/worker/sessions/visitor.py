"""The requests that a session makes for itself, during the turn of the page that needs them.

They are paced like any other, and are neither recorded nor archived, since they hold the password.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from webcrawl.documents import logins
from webcrawl.documents.charset import decode
from webcrawl.documents.model import HTML_TYPES, Document
from webcrawl.fetch.coding import unpack
from webcrawl.fetch.cookies import Cookie, cookie_header, updated
from webcrawl.fetch.messages import Exchange
from webcrawl.policy.sessions import Sign, sign_in_body, sign_in_head

_MOST_READ = 4 * 1024**2  # This is read in the reactor.

# This takes a URL, the headers, and the body of a POST.
Send = Callable[[str, Mapping[str, str], bytes | None], Awaitable[Exchange]]


class Answer(NamedTuple):
    exchange: Exchange
    sign: Sign
    markup: str = ""
    encoding: str = "utf-8"
    can_be_repeated: bool = True  # It answers a GET.

    @property
    def url(self) -> str:
        return self.exchange.url

    @property
    def status(self) -> int:
        return self.exchange.head.status


@dataclass
class Visitor:
    send: Send
    parse: Callable[[Exchange], Awaitable[Document]]
    check: str | None  # Only a page that is logged in has this text.
    pace: Callable[[float], float]  # It gives the wait after a response that took so many seconds.
    wait: float = 0.0  # The next request has to wait this long.
    has_posted: bool = False

    async def ask(
        self, url: str, jar: list[Cookie], body: bytes | None = None, **headers: str
    ) -> Answer:
        """Make one request with the jar's cookies, and put the new ones in it."""
        await self.pause()
        if cookies := cookie_header(jar, url):
            headers["Cookie"] = cookies
        self.has_posted = self.has_posted or body is not None
        exchange = await self.send(url, headers, body)
        self.wait = self.pace(exchange.seconds)
        jar[:] = updated(jar, url, exchange.head.all("set-cookie"))
        return (await self.read(exchange))._replace(can_be_repeated=body is None)

    async def pause(self) -> None:
        await asyncio.sleep(self.wait)
        self.wait = 0.0

    async def read(self, exchange: Exchange) -> Answer:
        head = exchange.head
        if sign := sign_in_head(exchange.url, head):
            return Answer(exchange, sign)
        if head.media_type not in HTML_TYPES:
            return Answer(exchange, sign_in_body(head.status, None, is_wall=False, is_marked=False))
        content = unpack(exchange.body[:_MOST_READ], head.tokens("content-encoding"), _MOST_READ)[0]
        markup, encoding = decode(content, head.get("content-type"), markup=True)
        is_wall = logins.may_demand_login(markup) and (await self.parse(exchange)).is_login_wall
        is_marked = (
            logins.has_text(markup, self.check) if self.check else logins.offers_logout(markup)
        )
        sign = sign_in_body(head.status, markup, is_wall=is_wall, is_marked=is_marked)
        return Answer(exchange, sign, markup, encoding)
