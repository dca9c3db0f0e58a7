"""The rules on who may use the dashboard, and on what a browser may do with its answers."""

import hmac
import ipaddress
import re
import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from flask import Flask, abort, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from werkzeug.wrappers import Response

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class AccessControl:
    """The checks of each request's token, Host and Origin.

    `names` are the names that the dashboard may be reached by, besides localhost and addresses.
    """

    def __init__(self, token: str | None, names: Iterable[str]) -> None:
        self._token = token
        self._names = {"localhost", *(name.lower() for name in names)}
        self._secret = secrets.token_urlsafe(24)  # Every form must send this back.

    def install(self, app: Flask) -> None:
        app.secret_key = secrets.token_bytes(32)
        # Cookies know no ports, and two dashboards may share a host.
        app.config["SESSION_COOKIE_NAME"] = f"webcrawl-{secrets.token_hex(4)}"
        app.jinja_env.globals["form_secret"] = lambda: self._secret if self._is_known() else ""
        app.jinja_env.globals["can_log_out"] = lambda: bool(self._token) and "known" in session
        app.before_request(self._check)
        app.after_request(_protect)
        app.add_url_rule("/login", "login", self._log_in, methods=["GET", "POST"])
        app.add_url_rule("/logout", "logout", _log_out, methods=["POST"])

    def _check(self) -> ResponseReturnValue | None:
        # Another site can point a name of its own at this address, but cannot own an address.
        host = urlsplit(f"//{request.host}").hostname or ""
        if host not in self._names and not _address(host):
            abort(421, "This dashboard does not go by that name. Start it with --allow-host NAME.")
        is_change = request.method not in ("GET", "HEAD")
        origin = request.headers.get("Origin")
        if is_change and origin and origin.partition("://")[2] != request.host:
            abort(403, "This request came from another site.")
        if request.endpoint in ("static", "login"):
            return None
        if not self._is_known():
            if request.path.startswith(("/api/", "/metrics")):
                abort(401, "Send the token, as in `Authorization: Bearer TOKEN`.")
            asked = _own_page(request.referrer) if is_change else request.full_path.rstrip("?")
            return render_template("login.html", wrong=False, then=asked, is_lost=is_change), 401
        if is_change and request.path.startswith("/api/") and not request.is_json:
            abort(415, "Send JSON, with `Content-Type: application/json`.")
        # A page of another origin cannot send JSON without a CORS preflight, which fails.
        if is_change and not (request.is_json or _equal(request.form.get("secret"), self._secret)):
            abort(403, "This form is from an earlier start of the dashboard. Load its page again.")
        return None

    def _is_known(self) -> bool:
        offered = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return not self._token or "known" in session or _equal(offered, self._token)

    def _log_in(self) -> ResponseReturnValue:
        then = _own_page(request.form.get("then") or request.referrer)
        if request.method != "POST":
            return redirect("/", 303)
        if self._token and not _equal(request.form.get("token"), self._token):
            return render_template("login.html", wrong=True, then=then, is_lost=False), 401
        session["known"] = True
        return redirect(then, 303)


def _log_out() -> ResponseReturnValue:
    session.clear()
    return redirect("/", 303)


def _own_page(address: str | None) -> str:
    """Return the path of a page of the dashboard that an address names, or else the overview's."""
    path = (address or "").removeprefix(request.host_url[:-1])
    is_page = re.match(r"/(?![/\\]|login|logout|controls/)", path) and path.isprintable()
    return path if is_page else "/"


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _equal(offered: str | None, secret: str) -> bool:
    return hmac.compare_digest((offered or "").encode(errors="replace"), secret.encode())


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None
