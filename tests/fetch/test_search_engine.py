"""SearXNG is asked through webcrawl's own client."""

import asyncio
import json

import pytest

from tests.support.site import Reply, redirect
from webcrawl.core.errors import UserError
from webcrawl.fetch.search_engine import SearchEngine

RESULTS = [{"url": "http://a.test", "title": "A"}, {"url": "magnet:?xt=1"}, "no result"]
ANSWER = Reply(json.dumps({"results": RESULTS}), type="application/json")
FOUND = [{"url": "http://a.test/", "title": "A", "snippet": ""}]


def ask(url):
    return SearchEngine(url, {"Authorization": "Basic abc"}, None).first_page("orchids")


def test_a_search_works_from_a_thread_whose_event_loop_is_running(serve):
    async def search():
        return ask(engine.url())

    engine = serve(otherwise=lambda hit: ANSWER)
    assert asyncio.run(search()) == FOUND
    assert engine.log[0].headers["authorization"] == "Basic abc"


def test_a_redirect_is_reported_and_the_login_does_not_follow_it(serve):
    other = serve(otherwise=lambda hit: ANSWER)
    engine = serve(otherwise=lambda hit: redirect(other.url("/search")))
    with pytest.raises(UserError, match="It has moved to"):
        ask(engine.url())
    assert other.log == []


def test_the_proxy_of_the_environment_is_used(serve, monkeypatch):
    engine, proxy = serve({}), serve(otherwise=lambda hit: ANSWER)
    monkeypatch.setenv("http_proxy", proxy.url())
    monkeypatch.setenv("no_proxy", "")
    assert ask(engine.url()) == FOUND
    assert proxy.log[0].target.startswith(engine.url("/search?q=orchids"))
    assert engine.log == []
