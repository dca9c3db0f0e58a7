"""Pages that scripts build, in a real Chromium."""

import json
import math
import time
from contextlib import suppress

import psutil

from tests.support.changing import changes
from tests.support.crawling import scaled, wait_until
from tests.support.members import PASSWORD, Members
from tests.support.scripted import BUILD, SHELL, as_json, data, page, script
from tests.support.site import Reply, article, dripping, links, plain, prose, redirect
from webcrawl.frontier import controls


def test_auto_renders_the_pages_that_need_it_and_keeps_the_delay(serve, any_crawl):
    static = article("static") + '<script type="application/json" src="/no-script"></script>'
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
    assert "not read whole 1 render_failed" in " ".join(done.err.split())
    assert crawl.warnings()["render_failed"]["count"] == 2
    assert site.url("/good") in crawl.webcrawl("export").out
    audit = crawl.webcrawl("report", "broken", "--fail", "--ignore", r"\.js$", status=3)
    assert "did not build some pages" in audit.err
    assert "Sound" in crawl.webcrawl("verify").out


def test_a_page_that_hangs_the_browser_is_kept_as_it_was_sent(serve, crawl):
    site = serve({"/": "<script>while (true) {}</script><p>It hangs."})
    crawl(site, render="always", WEBCRAWL_RENDER_TIMEOUT=1)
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


def test_auto_learns_where_the_browser_adds_nothing(serve, crawl):
    counted = '<script src="/count.js"></script>'
    still = {f"/still/{n}": article(n) + counted for n in range(30)}
    growing = {f"/growing/{n}": article(-n) + SHELL.replace("root", "x") for n in range(1, 6)}
    site = serve({"/": article("home", *still, *growing), **still, **growing}, lambda hit: None)
    site.pages["/count.js"] = script("fetch('/seen?' + location.pathname)")
    site.pages["/app.js"] = script("x.innerText = 'and five more words at ' + location.pathname")

    crawl(site, render="auto", WEBCRAWL_BROWSER_TABS=1)

    rows, trials = crawl.rows(site), sum(one.startswith("/seen?") for one in site.asked)
    assert 3 <= trials <= 12  # There are three, and a spot check for about one page in 25.
    assert all(f"more words at {target}" in rows[target]["text"] for target in growing)
    assert len(site.hits("/count.js")) == len(site.hits("/app.js")) == 1
    assert crawl.warnings() == {}


def test_without_render_a_route_is_a_fragment(serve, crawl):
    site = serve({"/": article("home", "#/a", "/b#!/c"), "/b": article("b")})
    ended = crawl(site.url("/#/x"), site.url("/#/y"), click="button")
    assert (site.asked, list(crawl.rows(site))) == (["/", "/b"], ["/", "/b"])
    assert "counts only with render=auto" in ended.err
    assert "click does nothing without render" in ended.err
    assert "stored" in crawl.webcrawl("explain", site.url("/b#!/c")).out


def test_each_limit_has_a_warning_and_a_remedy_that_works(serve, crawl):
    grows = "let n = 0; (b.onclick = () => n < 9 && root.append(`Entry ${++n}. `))()"
    asks = f"post('/api/thing', {{w: 1}}).then(() => show('{prose('late')}'), () => {{}})"
    site = serve({"/": page(grows, "<p id=root></p><button id=b>Show more</button>" + links("/a"))})
    site.pages["/a"] = page(asks, article("a") + "<p id=root></p>")
    site.pages["/api/thing"] = as_json(1)

    crawl(site, render="auto", WEBCRAWL_RENDER_STEPS=3)

    assert crawl.fates(site)["/"] == "stored more_to_show"
    assert not site.hits("/api/thing")
    warnings = crawl.warnings()
    assert list(warnings) == ["more_to_show", "unknown_posts"]
    for warning in warnings.values():
        crawl.paste(warning["remedy"])
    texts = {
        row["url"]: row["text"]
        for row in map(json.loads, crawl.webcrawl("export").out.splitlines())
    }
    assert "Entry 9." in texts[site.url("/")]
    assert prose("late") in texts[site.url("/a")]
    assert crawl.warnings() == {}


def test_the_wait_for_a_turn_is_not_the_pages_time(serve, crawl):
    chain = "(async () => { for (n of [1, 2, 3]) await fetch('/' + n); show('<p id=it>Here') })()"
    site = serve({"/": page(chain, "<p>Before</p><div id=root></div>")}, lambda hit: as_json(1))
    limit = scaled(3)
    crawl(site, render="auto", wait_for="#it", delay=limit / 3, WEBCRAWL_RENDER_TIMEOUT=limit)
    row = crawl.rows(site)["/"]
    assert (row["text"], row["reason"], len(site.hits("/"))) == ("Before\nHere", None, 1)


def test_a_browser_that_is_killed_or_swollen_is_replaced(serve, crawl):
    pages = {f"/{n}": SHELL for n in range(4)}
    site = serve({"/": SHELL, "/app.js": script(BUILD), "/api/": data("home", *pages), **pages})
    site.pages |= {f"/api{target}": data(target) for target in pages}
    site.pages["/api/0"] = data("/0", until=lambda: killed)
    killed = False
    process = crawl.start(site, render="auto", WEBCRAWL_BROWSER_MEMORY="1MB")
    wait_until(lambda: site.hits("/api/0"))

    for child in psutil.Process(process.popen.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "chrom" in child.name():
                child.kill()
    killed = True

    assert "is replaced" in process.wait().err
    assert {t: crawl.rows(site)[t]["title"] for t in pages} == {t: t for t in pages}
    assert crawl.warnings() == {}


def test_a_login_holds_in_the_browser_and_is_renewed_behind_public_shells(serve, crawl):
    reads = """document.cookie = "theme=dark";
        const token = document.cookie.match(/csrf=(\\w+)/)[1];
        fetch("/api/query" + location.pathname, {
            method: "POST", body: JSON.stringify({token}), headers: {"Csrf-Token": token},
        }).then(answer => answer.text()).then(text => show(`${text}
            ${document.cookie.includes("session")}`))"""

    def answer(hit):
        is_right = (
            hit.headers["csrf-token"] in members.tokens and "theme=dark" in hit.headers["cookie"]
        )
        return prose(hit.target) if is_right else Reply(status=400)

    members, targets = Members(serve, "401", lasts=[2]), ["/a", "/b", "/c", "/d"]
    members.site.pages |= {"/": links("/logout", *targets), **dict.fromkeys(targets, page(reads))}
    members.special = {f"/api/query{target}": answer for target in targets}
    config = members.crawl_file(crawl.directory)

    crawl(config=config, render="auto", WEBCRAWL_BROWSER_TABS=1, env={"PASSWORD": PASSWORD})

    rows = crawl.rows(members.site)
    assert all(rows[t]["text"].startswith(prose(f"/api/query{t}")) for t in targets)
    assert rows["/a"]["text"].endswith("false")
    assert len(members.sessions) == 2
    assert not any(map(crawl.holds, [*members.sessions, *members.tokens]))


def test_a_missing_browser_or_extra_is_named(serve, crawl):
    (crawl.directory / "sitecustomize.py").write_text(
        "import sys; sys.modules['playwright'] = None"
    )
    site, lacking = serve(), {"PYTHONPATH": str(crawl.directory), "NOT_FORKED": "1"}
    assert "none on PATH" in crawl(site, render="auto", env={"PATH": "/nowhere"}, status=2).err
    assert '".[render]"' in crawl(site, render="auto", env=lacking, status=2).err
    assert site.log == []
