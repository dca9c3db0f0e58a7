"""Documents, assets, and the plug-ins for other types and protocols."""

import json
import socketserver
import threading

import pytest

from tests.support.changing import exported, rerun
from tests.support.crawling import ROOT, scaled
from tests.support.documents import MAKERS, NEVER_ENDING_CONVERTER, SENTENCE, locked_pdf, word
from tests.support.site import Reply, article, links, plain, prose, redirect


def test_documents_are_pages_like_any_and_bad_ones_hold_nothing_up(serve, crawl):
    site = serve(otherwise=lambda hit: "found" if hit.target.startswith("/from") else None)
    made = {
        f"/{make.__name__}": make(site.url(f"/from{n}")) for n, make in enumerate(MAKERS.values())
    }
    made |= {
        "/twin": word(site.url("/"), prose(1)),
        "/locked": locked_pdf(),
        "/cut": made["/pdf"][:900],
    }
    site.pages = {
        target: Reply(body, type="application/octet-stream") for target, body in made.items()
    }
    site.pages = {"/slow": Reply(b"z", type="application/x-slow"), "/html": prose(1), **site.pages}
    site.pages["/"] = links(*site.pages)
    (crawl.directory / "slow.py").write_text(NEVER_ENDING_CONVERTER)

    converters = {"application/x-slow": "slow.convert"}
    crawl(site, WEBCRAWL_CONVERTERS=converters, WEBCRAWL_READ_TIMEOUT=scaled(8))

    fates = crawl.fates(site)
    assert [fates[t] for t in ("/locked", "/cut", "/slow")] == [
        f"stored {reason}" for reason in ("encrypted", "damaged", "unreadable")
    ]
    assert fates["/twin"] == "duplicate near_duplicate"
    assert {f"/from{n}" for n in range(len(MAKERS))} <= fates.keys()
    assert crawl.response(site.url("/locked")).body == made["/locked"]
    assert SENTENCE in crawl.rows(site)["/slides"]["text"]
    found = json.loads(crawl.webcrawl("search", "boats type:xls", "--format=json").out)
    assert [row["url"] for row in found] == [site.url("/old_workbook")]
    assert "| March | 4.5 |" in crawl.webcrawl("show", site.url("/word"), "--markdown").out


def styled(serve):
    other = serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /no"),
            "/font": Reply(b"f", type="font/woff"),
        }
    )
    css = f"@import 'more.css'; @font-face {{ src: url({other.url('/font')}) }}"
    page = f"<link rel=stylesheet href=/a.css><img src=/moved><script src={other.url('/no')}>"
    page += "</script>"
    site = serve(
        {
            "/": page + article("home", "/second"),
            "/second": "<img src=/second.png>",
            "/a.css": Reply(css, type="text/css"),
            "/more.css": Reply("p { background: url(i.png) }", type="text/css"),
            "/moved": redirect("/i2.png"),
            **dict.fromkeys(
                ["/i.png", "/i2.png", "/second.png"], Reply(b"\x89PNG", type="image/png")
            ),
        }
    )
    return site, other


def test_assets_come_from_any_host_and_outlast_the_page_budget(serve, any_crawl):
    site, other = styled(serve)

    done = any_crawl(site, assets="on", max_pages=1, WEBCRAWL_ALLOW_NETWORKS=other.address)

    assert sorted(site.asked) == ["/", "/a.css", "/i.png", "/i2.png", "/more.css", "/moved"]
    assert [hit.target for hit in other.log] == ["/robots.txt", "/font"]
    assert any_crawl.fates(other) == {"/font": "stored", "/no": "refused robots_txt"}
    assert exported(any_crawl, site).keys() == {"/"}
    assert "left out" not in done.err
    assert "Sound" in any_crawl.webcrawl("verify").out


def test_a_url_can_be_both_an_asset_and_a_page(serve, crawl):
    home = '<img src="/old.png"><img src="/p.png">' + links("/p.png", "/later")
    site = serve({"/": home, "/old.png": redirect("/gallery"), "/later": links("/gallery")})
    site.pages |= {"/gallery": '<a href="/hidden"></a>', "/hidden": article(1)}
    site.pages["/p.png"] = Reply(b"\x89PNG", type="image/png")

    crawl(site, assets="on", types="html")

    assert exported(crawl, site).keys() == {"/", "/later", "/gallery", "/hidden"}
    assert crawl.webcrawl("show", site.url("/p.png"), "--headers").out.startswith("HTTP/1.1 200")
    assert "Sound" in crawl.webcrawl("verify").out


def test_assets_are_missed_in_the_summary_and_can_be_added_later(serve, crawl):
    site, other = styled(serve)
    assert "left out, so archived pages replay without" in crawl(site).err

    assets = [target for target in site.pages if target not in ("/", "/second")]
    assert rerun(crawl, site, assets="on") == sorted(assets)

    assert other.log == []
    assert crawl.fates(other)["/font"] == "refused private_address"


@pytest.fixture
def gopher():
    """Start a Gopher server, and provide its home's URL and the selectors it was asked for."""

    class Answer(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(selector := self.rfile.readline().decode().strip())
            self.wfile.write(items.get(selector, "3Not found\t\terror\t1\r\n").encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Answer) as server:
        asked, place = [], f"127.0.0.1\t{server.server_address[1]}\r\n"
        menu = [f"0{name}\t/{name}\t{place}" for name in ("notes", "private", "lost")]
        items = {"": f"iWelcome\t\t{place}{''.join(menu)}.\r\n", "/notes": SENTENCE}
        items["robots.txt"] = "User-agent: *\nDisallow: /0/private"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"gopher://127.0.0.1:{server.server_address[1]}", asked
        server.shutdown()


def test_the_example_of_a_new_protocol_and_a_new_type(gopher, crawl):
    (home, asked), env = gopher, {"PYTHONPATH": str(ROOT / "examples" / "gopher")}
    converters = {"application/gopher-menu": "gopher.menu_as_html"}

    crawl(
        home,
        DOWNLOAD_HANDLERS={"gopher": "gopher.Handler"},
        WEBCRAWL_CONVERTERS=converters,
        env=env,
    )

    assert {url.removeprefix(home): fate for url, fate in crawl.fates().items()} == {
        "/": "stored",
        "/0/notes": "stored",
        "/0/private": "refused robots_txt",
        "/0/lost": "http_error",
    }
    assert "/private" not in asked
    assert crawl.webcrawl("show", f"{home}/0/notes").out == SENTENCE + "\n"
    assert "needs a handler for gopher" in crawl(env=env, status=2).err
