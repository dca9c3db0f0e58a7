"""A small web with each kind of spam, beside honest sites that look a little like it."""

import json
from collections import defaultdict

import pytest

from tests.support.site import Reply, article, links, plain, prose, redirect

STUFFED = article("stuffed") + "<p>" + "cheap watches best watches " * 15
HIDDEN = f'<div style="position:absolute; left:-9999px">{prose("hidden", 30)}</div>'
CITIES = ("Leeds", "York", "Bath", "Hull", "Milton Keynes", "Derby")


def titled(title, body):
    return f"<title>{title}</title>{body}"


def doorway(city):
    text = (
        f"Need a plumber in {city}? Our {city} plumbers come to any home in {city} within the hour"
    )
    return titled(
        f"Plumber {city}", f"<p>{text}, by day or night, at the best prices. {links('/')}"
    )


def with_home(site, pages, *more):
    site.pages = pages | {"/": article(site.host, *pages, *more)}


def suspects(crawl, *words):
    found = defaultdict(set)
    for row in json.loads(crawl.webcrawl("report", "spam", "--format=json", *words).out):
        assert row["evidence"]
        found[row["kind"]].add(row["url"])
    return found


def test_each_kind_is_caught_and_a_university_is_not(serve, crawl):
    blog, spammer, scraper = serve(), serve(), serve()
    farm, traders = [serve() for _ in range(5)], [serve() for _ in range(4)]
    departments = [serve() for _ in range(5)]
    under_one_domain = [serve(name=f"{name}.uni.localhost") for name in "abcde"]

    comment = '<div class="comment"><p>{}</p></div>'
    posts = {f"/post{n}": article(f"post{n}") for n in range(6)}
    posts["/post0"] += comment.format('Nice! <a href="http://pills.localhost/">cheap viagra</a>')
    posts["/post1"] += comment.format('I use <a href="http://tools.localhost/">this tool</a> too.')
    with_home(blog, posts)
    doorways = {f"/{city[:4]}": doorway(city) for city in CITIES}
    with_home(spammer, {"/stuffed": STUFFED, "/hidden": article("h") + HIDDEN, **doorways})
    copies = {f"/{n}": titled("News", f"<p>{prose(n, 40)}<p>{prose(f'post{n}')}") for n in (2, 3)}
    with_home(scraper, copies)
    for ring, title in ((farm, "Deals"), (departments, "Department of X"), (under_one_domain, "X")):
        for site in ring:
            site.pages["/"] = titled(title, links(*(o.url() for o in ring if o is not site)))
    for site in traders:
        others = links(*(other.url() for other in traders if other is not site))
        stories = {f"/{n}": article(f"{site.host} {n}", "/") for n in range(3)}
        with_home(site, {"/links": titled("Our partners", others), **stories})
    crawl(scraper, blog, spammer, *farm, *traders, *departments, *under_one_domain)

    assert suspects(crawl) == {
        "keyword_stuffing": {spammer.url("/stuffed")},
        "hidden_text": {spammer.url("/hidden")},
        "doorway": set(map(spammer.url, doorways)),
        "scraped": set(map(scraper.url, copies)),
        "link_farm": {site.url() for site in farm},
        "link_exchange": {site.url("/links") for site in traders},
        "comment_spam": {blog.url("/post0")},
    }

    def ranks(*words):
        rows = json.loads(crawl.webcrawl("rank", "--format=json", *words).out)
        return {row.get("url") or row["host"]: row for row in rows}

    usual, demoted = ranks(), ranks("-sWEBCRAWL_DEMOTE_SPAM=1")
    assert usual.keys() == demoted.keys()
    assert usual[farm[0].url()]["pagerank"] > demoted[farm[0].url()]["pagerank"] == 0
    assert usual[spammer.url()]["in_degree"] > demoted[spammer.url()]["in_degree"] == 0
    hosts = ranks("--hosts", "-sWEBCRAWL_DEMOTE_SPAM=1")
    assert (hosts[farm[0].host]["suspect"], hosts[blog.host]["suspect"]) == (True, False)


def test_cloaking_is_checked_on_request_and_politely(serve, crawl):
    def cloaked(hit):
        return article("casino" if "Firefox" in hit.headers["user-agent"] else "recipes")

    site = serve()
    pages = {
        "/cloaked": cloaked,
        "/lively": lambda hit: article(hit.arrived),
        "/closed": article("c"),
    }
    with_home(site, pages)
    crawl(site, delay=0.1)
    site.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /closed\nCrawl-delay: 0.2")
    site.log.clear()

    assert suspects(crawl) == {}
    assert site.log == []
    assert suspects(crawl, "--cloaking") == {"cloaking": {site.url("/cloaked")}}
    assert sorted(site.asked) == ["/"] * 2 + ["/cloaked"] * 3 + ["/lively"] * 3
    assert min(site.gaps) >= 0.2
    assert suspects(crawl) == {"cloaking": {site.url("/cloaked")}}


@pytest.mark.parametrize(
    ("robots", "why"),
    [
        (redirect("/rules.txt"), "robots.txt forbids it"),
        (Reply(status=503), "/robots.txt could not be read"),
        (plain("User-agent: *\nCrawl-delay: 999999"), "a longer wait than WEBCRAWL_MAX_WAIT"),
    ],
    ids=["redirected", "unreachable", "too slow"],
)
def test_the_check_for_cloaking_asks_for_no_page_against_robots_txt(serve, crawl, robots, why):
    site = serve({"/": article("home"), "/rules.txt": plain("User-agent: *\nDisallow: /")})
    crawl(site)
    site.pages["/robots.txt"] = robots
    site.log.clear()

    assert why in crawl.webcrawl("report", "spam", "--cloaking").err
    assert "/" not in site.asked


def test_the_check_for_cloaking_leaves_a_blocked_host_alone(serve, crawl):
    site = serve({"/": article("home")})
    crawl(site)
    crawl.webcrawl("block", site.host)
    site.log.clear()

    assert "is blocked" in crawl.webcrawl("report", "spam", "--cloaking").err
    assert site.log == []


def test_a_suspects_links_go_last_unless_an_honest_page_has_them_too(serve, any_crawl):
    pages = {
        "/": links("/spam", "/a"),
        "/spam": Reply(STUFFED + links("/x", "/y")),
        "/a": article("a", "/b", "/y"),
        "/b": article("b", "/c"),
    }
    site = serve(pages, otherwise=lambda hit: None if "." in hit.target else article(hit.target))
    any_crawl(site, WEBCRAWL_DEMOTE_SPAM=1)
    assert site.asked == ["/", "/spam", "/a", "/y", "/b", "/c", "/x"]
    assert "keyword_stuffing" in any_crawl.webcrawl("explain", site.url("/spam")).out
