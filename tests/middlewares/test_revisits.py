"""What a revisit finds, and what a job keeps of it."""

import re
import signal

from tests.support.changing import changes, exported, last_time, report, rerun, tagged
from tests.support.crashing import crash_after
from tests.support.site import Raw, Reply, article, links, plain, prose, redirect

NOINDEX = '<meta name="robots" content="noindex">'
MODIFIED = "Sun, 01 Mar 2026 12:00:00 GMT"


def priced(price, clock="9:00"):
    return f"<title>Shop</title><p>{prose('shop')}</p><p>It costs {price}.</p><p>At {clock}</p>"


def test_a_second_run_tells_what_came_changed_and_went(serve, any_crawl):
    names = ["same", "404", "410", "500", "noindex", "header", "moved", "away", "cut", "forbidden"]
    pages = {f"/{name}": article(name) for name in names}
    pages |= {"/tagged": tagged(article("t")), "/header": tagged(article("header"))}
    pages |= {"/dated": Reply(article("d"), headers={"Last-Modified": MODIFIED})}
    pages |= {"/price": priced(10), "/clock": priced(5).replace("Shop", prose("c")), "/back": None}
    site = serve({"/": links(*pages), **pages})
    any_crawl(site, RETRY_TIMES=0)
    before, then = exported(any_crawl, site), last_time(any_crawl)
    site.pages |= {
        "/robots.txt": plain("User-agent: *\nDisallow: /forbidden"),
        "/same": article("same"),
        "/dated": Reply(status=304),
        "/price": priced(11) + '<nav><a href="/new">new</a></nav>',
        "/clock": site.pages["/clock"].replace("9:00", "17:45"),
        "/noindex": NOINDEX + article("noindex"),
        "/header": tagged(article("header"), **{"X-Robots-Tag": "noindex"}),
        "/moved": redirect("/target", 301),
        "/away": redirect("/", 302),
        "/cut": Raw(Reply(article("cut")).encode()[:500]),
        **{f"/{status}": Reply(status=status) for status in (404, 410, 500)},
        "/new": article("new"),
        "/back": article("back"),
        "/target": article("moved"),
    }

    asked = rerun(any_crawl, site, refresh="all")

    assert set(asked) == {*site.pages} - {"/robots.txt", "/forbidden"}
    # A 304 that brings a directive is asked again, and so is a page that seems to be gone.
    assert min(asked.count(target) for target in ("/header", "/404", "/410")) == 2
    assert len(asked) <= len(set(asked)) + 7
    assert site.hits("/dated")[0].headers["if-modified-since"] == MODIFIED
    gone, new = ["/404", "/410", "/noindex", "/header", "/moved"], ["/new", "/back", "/target"]
    expected = dict.fromkeys(gone, "gone") | dict.fromkeys(new, "new") | {"/price": "changed"}
    assert changes(any_crawl, site) == expected
    now = exported(any_crawl, site)
    assert now.keys() == before.keys() - {*gone} | {*new}
    assert "It costs 11." in now["/price"]["text"]
    assert all(now[kept] == before[kept] for kept in ("/500", "/away", "/cut", "/tagged", "/same"))
    assert exported(any_crawl, site, "--at", then) == before

    [shop] = [row for row in report(any_crawl, "changes", "--diff") if row["diff"]]
    assert re.findall("^[-+].*", shop["diff"], re.M) == ["-It costs 10.", "+It costs 11."]
    records = {r.url: r for r in any_crawl.records() if r.type == "revisit"}
    for target, profile in {"/tagged": "server-not-modified", "/same": "payload-digest"}.items():
        revisit, first = records[site.url(target)].headers, any_crawl.response(site.url(target))
        assert revisit["WARC-Profile"].endswith(profile)
        assert revisit["WARC-Refers-To"] == first.headers["WARC-Record-ID"]
        assert revisit["WARC-Payload-Digest"] == first.headers["WARC-Payload-Digest"]
    assert any_crawl.holds("It costs 10.")
    assert "Sound" in any_crawl.webcrawl("verify").out


def test_a_duplicate_is_classified_again_when_its_original_changes_or_goes(serve, any_crawl):
    def edited(seed):
        return article(seed).replace("</p>", " indeed</p>")

    pages = {"/a": article("a"), "/b": article("b"), "/c": article("c"), "/d": article("d")}
    pages |= {"/a1": edited("a"), "/a2": article("a"), "/b1": article("b"), "/c1": article("c")}
    site = serve({"/": links(*pages), **pages})
    any_crawl(site)
    then = last_time(any_crawl)
    site.pages |= {"/a": None, "/b": article("other"), "/c": edited("c"), "/d": article("other")}

    assert set(rerun(any_crawl, site, refresh="all")) == set(site.pages)

    copies = [(t, row["duplicate_of"]) for t, row in any_crawl.rows(site).items()]
    pairs = [sorted([target, of.removeprefix(site.url(""))]) for target, of in copies if of]
    assert sorted(pairs) == [["/a1", "/a2"], ["/b", "/d"], ["/c", "/c1"]]
    assert exported(any_crawl, site, "--at", then).keys() == {"/", "/a", "/b", "/c", "/d"}
    assert exported(any_crawl, site, "--at", "0s") == exported(any_crawl, site)


def test_workers_revisit_each_others_pages_and_a_merge_has_it_all(serve, new_crawl, redis_url):
    pages = {"/same": tagged(article("s")), "/price": priced(10), "/a": article("a")}
    site = serve({"/": links(*pages, "/copy"), **pages, "/copy": article("a")})
    one, two = (new_crawl(REDIS_URL=redis_url, crawl_id=f"id{site.port}") for _ in range(2))
    one(site)
    site.pages |= {"/price": priced(11), "/a": Reply(status=410)}
    two(site, refresh="all")
    merged = new_crawl()
    merged.command("webcrawl", "merge", two.path, one.path, "--into", merged.path).wait()

    assert [hit.headers.get("if-none-match") is None for hit in site.hits("/same")] == [True, False]
    [revisit] = (r for r in two.records() if r.type == "revisit")
    assert revisit.headers.get("WARC-Refers-To") is None  # its payload is in another directory
    assert "confirmed" in two.webcrawl("explain", site.url("/same")).out
    assert "Sound" in one.webcrawl("verify", two.path).out
    assert exported(merged, site).keys() == {"/", "/same", "/price", "/copy"}
    assert "+It costs 11." in merged.webcrawl("report", "changes", "--diff").out

    site.pages["/price"] = priced(12)
    assert rerun(merged, site, refresh="all") == sorted(site.pages)
    assert "if-none-match" in site.hits("/same")[0].headers
    assert changes(merged, site) == {"/price": "changed"}
    assert re.findall(r"run (\d): (\w+)", merged.webcrawl("explain", site.url("/price")).out) == [
        *(("1", "new"), ("2", "changed"), ("3", "changed"))
    ]


def test_pages_that_are_not_kept_still_lead_to_new_ones(serve, crawl):
    site = serve({"/": links("/hub"), "/hub": NOINDEX + links("/1"), "/1": plain("one")})
    crawl(site, types="text/plain")
    site.pages |= {"/hub": NOINDEX + links("/2"), "/2": plain("two"), "/1": plain("\x1b[2J=uno")}

    assert rerun(crawl, site, refresh="all") == ["/", "/1", "/2", "/hub"]

    assert changes(crawl, site) == {"/1": "changed", "/2": "new"}
    assert changes(crawl, site, "--since", "1h") == {"/1": "new", "/2": "new"}
    assert "not a time" in crawl.webcrawl("report", "changes", "--since", "soon", status=2).err


def test_a_page_that_was_gone_at_a_crash_and_is_back_at_the_resume(serve, any_crawl):
    site = serve({"/": (page := tagged(article("home")))})
    any_crawl(site, WEBCRAWL_SITEMAPS=0, own=site.host)
    site.pages["/"] = lambda hit: any_crawl.settle()  # a 404, in the commit after robots.txt's
    any_crawl(refresh="all", status=-signal.SIGKILL, **crash_after("catalogue", 2))
    assert any_crawl.fates(site)["/"] == "http_error"
    site.pages["/"] = page

    any_crawl()

    assert any_crawl.fates(site)["/"] == "stored"


def test_a_page_is_followed_to_an_address_that_was_refused_or_is_not_due(serve, crawl):
    pages = {f"/{n}": article(n, f"/{n}?v=2") for n in range(30)}
    site = serve({"/": links(*pages), **pages, **{f"{t}?v=2": page for t, page in pages.items()}})
    crawl(site)
    assert "refused alias" in crawl.fates(site).values()
    site.pages |= {target: redirect(f"{target}?v=2", 301) for target in pages}

    crawl(refresh="all")

    assert exported(crawl, site).keys() == {"/", *(f"{target}?v=2" for target in pages)}


def test_a_page_that_bounces_to_itself_for_a_cookie_is_revisited(serve, crawl):
    def gated(hit):
        cookie = f"pass={len(prices)}"
        is_let_in = hit.headers.get("cookie") == cookie
        return priced(prices[-1]) if is_let_in else redirect("/", Set_Cookie=cookie)

    site, prices = serve({"/": gated}), [10]
    crawl(site)
    prices.append(11)
    crawl(refresh="all")
    assert changes(crawl, site) == {"/": "changed"}

    site.stop()
    assert "No page could be revisited" in crawl(refresh="all", WEBCRAWL_PATIENCE=0.3, status=1).err
