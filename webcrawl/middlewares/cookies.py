"""Cookies, kept for each host apart."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webcrawl.addon import Component
from webcrawl.middlewares.base import leased
from webcrawl.network.cookies import Cookie, cookie_header, updated
from webcrawl.worker.host import Host
from webcrawl.worker.ticket import Ticket

_NOTE = "cookies"


class CookieMiddleware(Component):
    """Cookies are in the host's notes, unless they are a login's: those stay in this process."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._logins = self.worker.plan.logins
        self._private: dict[str, list[Cookie]] = {}

    @leased
    def process_request(self, ticket: Ticket, request: Request) -> None:
        cookies = self._cookies(ticket.origin.host)
        if header := cookies and cookie_header(cookies, request.url):
            request.headers[b"Cookie"] = header.encode("latin-1")

    @leased
    def process_response(self, ticket: Ticket, request: Request, response: Response) -> Response:
        host = ticket.origin.host
        if 300 <= response.status < 400:
            sent = request.headers.get(b"Cookie") or b""
            due = cookie_header(self._cookies(host), request.url) or ""
            ticket.missed_cookie = due.count(";") + bool(due) > sent.count(b";") + bool(sent)
        if ticket.exchange and (set_cookie := ticket.exchange.head.all("set-cookie")):
            before = self._cookies(host)
            after = updated(before, request.url, set_cookie)
            ticket.gained_cookie = not {c.name for c in after} <= {c.name for c in before}
            if host.name in self._private:
                self._private[host.name] = after
            else:
                host.write(_NOTE, after or None)
        return response

    def _cookies(self, host: Host) -> list[Cookie]:
        if host.name not in self._private and self._logins.covers(host.name):
            self._private[host.name] = self._logins.cookies_for(host.name)
        if host.name in self._private:
            return self._private[host.name]
        return [Cookie(*cookie) for cookie in host.read(_NOTE) or ()]
