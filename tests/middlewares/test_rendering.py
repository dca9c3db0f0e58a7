"""Pages that scripts build, in a real Chromium."""

import json
import math
import time

import pytest

from tests.support.changing import changes
from tests.support.crawling import wait_until
from tests.support.servers import installed
from tests.support.site import Reply, article, dripping, links, plain, prose, redirect
from webcrawl.frontier import controls

BUILD = """
fetch("/api" + location.pathname, {headers: {"X-Key": "k"}}).then(r => r.json()).then(page => {
    document.title = page.title;
    document.querySelector("#root").innerHTML = page.body;
})
"""
SHELL = '<div id="root"></div><script src="/app.js"></script>'


@pytest.fixture(autouse=True)
def _chromium():
    installed("chromium", "chromium-browser", "google-chrome")


def script(source):
    return Reply(source, type="text/javascript")


def data(title, *targets):
    body = {"title": title, "body": f"<p>{prose(title)}</p>{links(*targets)}"}
    return Reply(json.dumps(body), type="application/json")


def test_auto_renders_the_pages_that_need_it_and_keeps_the_delay(serve, any_crawl):
    static = article("static") + '<script src="/unneeded.js"></script>'
    site = serve({"/": SHELL, "/two": SHELL, "/static": static, "/app.js": redirect("/app.1.js")})
    site.pages |= {"/app.1.js": script(BUILD), "/api/": data("one", "/two", "/static")}
    site.pages["/api/two"] = data("two")

    any_crawl(site, render="auto", delay=0.1, order="opic")

    assert sorted(site.asked) == sorted(site.pages)
    assert min(site.gaps) >= 0.1
    assert site.hits("/api/")[0].headers["x-key"] == "k"
    rows = any_crawl.rows(site)
    assert [(rows[t]["title"], rows[t]["outcome"]) for t in ("/", "/two")] == [
        *(("one", "stored"), ("two", "stored"))
    ]
    assert any_crawl.response(site.url("/")).body == SHELL.encode()
    assert any_crawl.response(site.url("/api/two")).body == site.pages["/api/two"].body.encode()
    assert prose("two") in any_crawl.webcrawl("show", site.url("/two"), "--markdown").out
    if "REDIS_URL" not in any_crawl.defaults:
        site.pages["/api/two"] = data("edited")
        any_crawl(refresh="all")
        assert changes(any_crawl, site) == {"/two": "changed"}


def test_rendering_can_be_added_later_and_spoils_no_page(serve, crawl):
    ailing = serve({"/robots.txt": Reply(status=503)})
    spoiler = 'fetch("/barred").catch(() => document.body.innerText = "Application error")'
    prefetch = f'<script src="{ailing.url("/x.js")}"></script><script>fetch("/good")</script>'
    site = serve({"/": SHELL + prefetch + links("/good", "/empty"), "/app.js": script(BUILD)})
    site.pages |= {"/api/": data("one"), "/good": f"{article(1)}<script>{spoiler}</script>"}
    site.pages |= {"/robots.txt": plain("User-agent: *\nDisallow: /barred")}
    site.pages["/empty"] = '<script src="/lost.js"></script>'
    crawl(site, WEBCRAWL_ALLOW_NETWORKS=ailing.address)
    before = crawl.rows(site)

    done = crawl(render="always", WEBCRAWL_PATIENCE=600, WEBCRAWL_BACK_OFF=60)

    rows = crawl.rows(site)
    assert (rows["/"]["title"], rows["/"]["reason"]) == ("one", None)
    assert rows["/good"]["text"] == before["/good"]["text"]
    assert "not read whole 2 render_failed" in " ".join(done.err.split())
    assert site.url("/good") in crawl.webcrawl("export").out
    audit = crawl.webcrawl("report", "broken", "--fail", "--ignore", r"\.js$", status=3)
    assert "not read whole" in audit.err
    assert "Sound" in crawl.webcrawl("verify").out


def test_a_page_reaches_nothing_that_the_crawl_may_not(serve, crawl):
    private, friend = serve(), serve({"/robots.txt": plain("User-agent: *\nDisallow: /no")})
    friend.pages["/yes.js"] = script("document.body.append('from a friend')")
    to = private.url("/")
    attempts = f"""
        fetch("{to}"); fetch("/forbidden"); fetch("/denied"); fetch("/order", {{method: "POST"}});
        navigator.sendBeacon("{to}"); new WebSocket("{to.replace("http", "ws")}"); open("{to}");
        new EventSource("{to}"); new Image().src = "{to}"; fetch("/hop"); a.click();
        new Worker(URL.createObjectURL(new Blob(['fetch("{to}"); new WebSocket("{to}")'])));
        fetch("/large").then(() => document.body.append("too large"), () => {{}});
        setTimeout(() => location = "/next", 50)"""
    tags = f'<iframe src="{to}"></iframe><link rel=prefetch href="{to}">'
    tags += f'<link rel=preconnect href="{to}"><a id=a target=_blank href="{to}"></a>'
    tags += "".join(f'<script src="{friend.url(name)}"></script>' for name in ("/yes.js", "/no.js"))
    site = serve({"/": f"<body>{tags}<script>{attempts}</script>", "/hop": redirect(to)})
    site.pages |= {
        "/robots.txt": plain("User-agent: *\nDisallow: /forbidden"),
        "/large": "x" * 9000,
    }
    site.pages["/next"] = "next"
    limits = {"DOWNLOAD_MAXSIZE": 5000, "deny": "denied"}

    crawl(site, render="always", WEBCRAWL_ALLOW_NETWORKS=friend.address, **limits)

    assert (private.log, private.connections, friend.asked) == ([], 0, ["/yes.js"])
    assert sorted(site.asked) == ["/", "/hop", "/large", "/next"]
    assert crawl.rows(site)["/"]["text"] == "from a friend"


def test_a_page_that_hangs_the_browser_is_kept_as_it_was_sent(serve, crawl):
    site = serve({"/": "<script>while (true) {}</script><p>It hangs."})
    crawl(site, render="always", WEBCRAWL_RENDER_TIMEOUT=2)
    row = crawl.rows(site)["/"]
    assert (row["text"], row["reason"]) == ("It hangs.", "render_failed")


def test_a_pause_does_not_wait_for_the_browser_and_loses_no_page(serve, crawl):
    site = serve({"/": SHELL, "/app.js": dripping(), "/api/": data("one")})
    process = crawl.start(site, render="auto", DOWNLOAD_TIMEOUT=9000, WEBCRAWL_RENDER_TIMEOUT=9000)
    wait_until(lambda: site.hits("/app.js"))
    process.interrupt()
    site.pages["/app.js"] = script(BUILD)

    crawl()

    assert crawl.rows(site)["/"]["title"] == "one"


def test_the_controls_pause_holds_the_browser_and_loses_no_page(serve, crawl):
    slow = Reply(BUILD, type="text/javascript", until=lambda: "paused by its" in process.err)
    site = serve({"/": SHELL, "/app.js": slow, "/api/": data("one")})
    process = crawl.start(site, render="auto")
    wait_until(lambda: site.hits("/app.js"))

    with crawl.store(write=True) as store:
        controls.pause(store, True)
        wait_until(lambda: site.hits("/app.js")[0].answered < math.inf)
        time.sleep(2)  # This gives a wrong request time to show. A slow machine cannot cause one.
        assert not site.hits("/api/")
        controls.pause(store, False)

    process.wait()
    assert crawl.rows(site)["/"]["title"] == "one"


def test_a_missing_browser_or_extra_is_named(serve, crawl):
    (crawl.directory / "sitecustomize.py").write_text(
        "import sys; sys.modules['scrapy_playwright'] = None"
    )
    site, lacking = serve(), {"PYTHONPATH": str(crawl.directory), "NOT_FORKED": "1"}
    assert "none on PATH" in crawl(site, render="auto", env={"PATH": "/nowhere"}, status=2).err
    assert '".[render]"' in crawl(site, render="auto", env=lacking, status=2).err
    assert site.log == []
