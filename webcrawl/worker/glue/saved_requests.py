"""What sets a spider's own request apart from a plain GET, as a JSON record and back."""

import inspect
from typing import Any

from scrapy import Request, Spider

from webcrawl.core.saving import UnsavableError, class_named, load, name_of, save
from webcrawl.fetch.secrecy import is_same_site, is_secret
from webcrawl.policy.entry import Entry
from webcrawl.urls.resolve import origin_of

META_KEY = "webcrawl"

Record = dict[str, Any]

_PASSING_META = (META_KEY, "verbatim_url", "download_slot", "download_latency", "_auth_proxy")
_METHODS = ("callback", "errback")
_APART = ("url", "method", "body", "headers", "meta", "priority", "encoding", *_METHODS)


def record_of(request: Request, spider: Spider) -> Record:
    """Return the record without what the downloader adds, or raise UnsavableError."""
    meta = {name: value for name, value in request.meta.items() if name not in _PASSING_META}
    headers = {_text(name): list(map(_text, values)) for name, values in request.headers.items()}
    if meta.pop("_scheme_proxy", False):  # It came from this machine's environment.
        meta.pop("proxy", None)
        headers.pop("Proxy-Authorization", None)
    if _is_refresh_to_another_site(request):
        headers = {name: values for name, values in headers.items() if not is_secret(name)}
    if not meta.get("dont_merge_cookies") and spider.settings.getbool("COOKIES_ENABLED"):
        headers.pop("Cookie", None)
    record = {
        "method": request.method != "GET" and request.method,
        "body": _text(request.body),
        "headers": headers,
        "meta": save(meta, "meta"),
        "encoding": request.encoding != "utf-8" and request.encoding,
        "class": type(request) is not Request and name_of(type(request)),
        **{name: _method_name(spider, name, getattr(request, name)) for name in _METHODS},
        **{n: save(getattr(request, n), n) for n in request.attributes if n not in _APART},
    }
    return {name: value for name, value in record.items() if value}


def restored(entry: Entry, spider: Spider, our_meta: dict[str, Any]) -> Request:
    record = dict(entry.request or {})
    kind = class_named(record.pop("class", "")) or Request
    if not issubclass(kind, Request):
        raise UnsavableError(f"{kind.__name__} is no request")
    arguments = {name: load(value) for name, value in record.items() if name in kind.attributes}
    arguments["body"] = _bytes(record.get("body", ""))
    arguments["headers"] = {n: list(map(_bytes, v)) for n, v in record.get("headers", {}).items()}
    arguments["meta"] = arguments.get("meta", {}) | our_meta
    for name in record.keys() & _METHODS:
        arguments[name] = getattr(spider, record[name], None)
        if not inspect.ismethod(arguments[name]):
            raise UnsavableError(f"its {name} {record[name]} is no longer a method of the spider")
    return kind(entry.url, method=arguments.pop("method", "GET"), priority=entry.boost, **arguments)


def redirected(source: Entry, status: int, target: str) -> Record | None:
    """Return the record for the next hop, by the Fetch Standard's rules."""
    if not source.request:
        return None
    record, dropped = dict(source.request), set()
    method = record.get("method")
    if (status in (301, 302) and method == "POST") or (status == 303 and method != "HEAD"):
        dropped |= {"method", "body", "class", "Content-Type", "Content-Length"}
    if origin_of(target) != origin_of(source.url):
        dropped |= {"cookies", "Cookie", "Authorization", "Host"}
    if not is_same_site(source.url, target):
        dropped |= set(filter(is_secret, record.get("headers", ())))
    record["headers"] = {n: v for n, v in record.get("headers", {}).items() if n not in dropped}
    meta = record["meta"] = dict(record.get("meta", {}))
    meta["redirect_urls"] = [*meta.get("redirect_urls", ()), source.url]
    meta["redirect_times"] = len(meta["redirect_urls"])
    meta["redirect_reasons"] = [*meta.get("redirect_reasons", ()), status]
    return {name: value for name, value in record.items() if name not in dropped}


def _is_refresh_to_another_site(request: Request) -> bool:
    if request.meta.get("redirect_reasons", [])[-1:] != ["meta refresh"]:
        return False
    return not is_same_site(request.meta["redirect_urls"][-1], request.url)


def _method_name(spider: Spider, role: str, method: Any) -> str | None:
    if method is None:
        return None
    if getattr(spider, name := getattr(method, "__name__", ""), None) == method:
        return name
    for name, candidate in inspect.getmembers(spider, inspect.ismethod):  # It may be decorated.
        if candidate == method:
            return name
    raise UnsavableError(f"its {role} {method!r} is not a method of the spider")


def _text(data: bytes) -> str:
    return data.decode("latin-1")


def _bytes(text: str) -> bytes:
    return text.encode("latin-1")
