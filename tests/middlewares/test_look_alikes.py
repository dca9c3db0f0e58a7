"""For each rule that drops or merges pages, honest sites that resemble its target stay whole."""

import hashlib
import random
import secrets
from datetime import date, timedelta

import pytest

from tests.support import traps
from tests.support.site import article, links, plain, prose

TERMS = "".join(f"<p>{prose(f'terms {n}', 70)} within {14 + n} days.</p>" for n in range(10))
DAYS = [date(2023, 1, 1) + timedelta(n) for n in range(200)]


def listed(pages):
    return {"/": links(*pages), **pages}


def chained(pages):
    targets = list(pages)
    following = zip(targets, [*targets[1:], targets[0]], strict=True)
    linked = {here: f'{pages[here]}<a href="{after}">next</a>' for here, after in following}
    return {"/": links(targets[0]), **linked}


def over_terms(own, count=60, shape="/p/{}"):
    return {shape.format(n): f"<title>Shop</title>{own(n)}{TERMS}" for n in range(count)}


def product(n):
    facts = f"<p>Price: ${10 + n}.99</p><p>Code AX-{1000 + n}</p>"
    return f'<h1>{prose(n, 2)}</h1><img src="/img/{n}.jpg">{facts}'


def weather(template):
    figure = random.Random(1).randrange
    return {
        f"/weather/{day}": f"<title>Weather on {day}</title><h1>{day:%d %B %Y}</h1>"
        + template.format(figure(30), figure(30), figure(30))
        for day in DAYS
    }


def folders(leaf, depth=1):
    pages = {"/": links("/pub/"), "/pub/": links(*(f"site{n}/" for n in range(60)))}
    for n in range(60):
        here = f"/pub/site{n}/"
        for name in [*["docs/", "old/"][:depth], leaf]:
            pages[here] = (
                f"<title>Index of {here}</title><h1>Index of {here}</h1>{links('../', name)}"
            )
            here += name
        pages[here] = plain(prose(n)) if leaf.endswith(".txt") else article(n)
    return pages


def by_id(shape, value):
    return {shape.format(value(n)): article(n) for n in range(30)}


def md5(n):
    return hashlib.md5(b"%d" % n).hexdigest()


def small_ads(block):
    return {f"/ad/{n}": f"{block.format(n=n, text=prose(n, 40))}{TERMS}" for n in range(100)}


HONEST = {
    "products": listed(over_terms(product, 200)),
    "headlines": listed(over_terms(lambda n: f"<h1>{prose(n, 1)}</h1>")),
    "prices": listed(over_terms(lambda n: f"<p>It costs {n} euros.</p>")),
    "codes": listed(over_terms(lambda n: f"<p>Order zx{n:04}.</p>")),
    "passages": listed(over_terms(lambda n: f"<p>{prose(n, 25)}</p>")),
    "comic": chained(over_terms(lambda n: f'<img src="/strips/{n}.png">', 100)),
    "videos": chained(over_terms(lambda n: f'<video><source src="/v/{md5(n)}.webm"></video>')),
    "chapters": chained(over_terms(lambda n: f"<h2>{prose(n, 2)}</h2>", shape="/read?c={}")),
    "weather": chained(weather("<p>High {} degrees, low {} degrees, rain {} mm.</p>")),
    "weather-table": chained(weather("<table><tr><td>{}<td>{}<td>{}</table>")),
    "weather-small-print": chained(weather("<p>{} °C</p><p>{} km/h</p><p>{}%</p>" + TERMS)),
    "files": folders("notes.txt"),
    "deep-files": folders("notes.txt", depth=2),
    "deep-pages": folders("readme.html", depth=2),
    "talks": listed(by_id("/talk?session_id={}", lambda n: 1482210 + n)),
    "stories": listed(by_id("/story?sid={}", lambda n: f"2024-03-01-{1830245 + n}")),
    "hashed-stories": listed(by_id("/story?sid={}", md5)),
    "hashed-chain": chained(by_id("/talk?sessionid={}", md5)),
    "ads": listed(small_ads('<div class="ad">{text}</div>')),
    "adverts": listed(small_ads('<section id="advertisement">{text}</section>')),
    "banners": listed(
        small_ads('<title>Lot {n} - Sale</title><div class="banner">Lot {n} {text}</div>')
    ),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_site_is_whole(serve, crawl, name):
    site = serve(HONEST[name])
    assert "finished and complete" in crawl(site).err
    fates = crawl.fates(site)
    assert {target: fates.get(target) for target in site.pages} == dict.fromkeys(
        site.pages, "stored"
    )


def test_a_product_is_found_by_its_code_and_its_copy_is_merged(serve, any_crawl):
    pages = over_terms(product, 40)
    site = serve(listed(pages | {"/print/33": f"{pages['/p/33']}<p>Printed for you.</p>"}))
    any_crawl(site)
    assert any_crawl.rows(site)["/print/33"]["duplicate_of"] == site.url("/p/33")
    assert site.url("/p/27") in any_crawl.webcrawl("search", "AX-1027").out


def test_explain_tells_a_talk_from_a_session(serve, any_crawl):
    session = f"/forum?sid={md5(0)}"
    site = serve(listed(by_id("/talk?session_id={}", lambda n: 1482210 + n) | {session: "Forum"}))
    any_crawl(site)
    assert (
        "title        7\n"
        in any_crawl.webcrawl("explain", site.url("/talk?session_id=1482217")).out
    )
    any_crawl.webcrawl("explain", site.url("/talk?session_id=9999999"), status=1)
    other = any_crawl.webcrawl("explain", site.url(f"/forum?sid={md5(1)}")).out
    assert "is taken for a session's id" in other
    any_crawl.webcrawl("verify")


@pytest.mark.parametrize(
    "incidental",
    [
        lambda n: f"<p>Viewed {1000 + n} times</p>",
        lambda n: f"<p>Generated in 0.0{n} s on 2026-01-0{n + 1} at 12:00:0{n}</p>",
        lambda n: f'<img src="/pixel.gif?r={n}"><p>Request {md5(n)}</p>',
        lambda n: f"<p>{prose('lead', 30)} {prose(n, 1)} {prose('rest', 30)}</p>",
    ],
    ids=["counter", "clock", "tracking", "word"],
)
def test_copies_that_differ_by_chance_still_merge(serve, crawl, incidental):
    site = serve(listed(over_terms(lambda n: product(1) + incidental(n), 4)))
    crawl(site)
    assert list(crawl.fates(site).values()).count("stored") == 2


def numbered(hit):
    if number := traps.query(hit).get("page"):
        here, first = int(number), int(number) * 20
        heading = f"<h1>Archive, page {here}</h1><p>Showing {first + 1}-{first + 20} of 7</p>"
        return f'<title>Page {here}</title>{heading}{TERMS}<a href="?page={here + 1}">next</a>'
    return None


def empty_days(hit):
    if hit.target.startswith("/day/"):
        day = date.fromisoformat(hit.target[5:])
        week = "".join(f"<td>{(day + timedelta(n)).day}" for n in range(7))
        heading = (
            f"<h1>{day:%A %d %B %Y}</h1><p>Week {day:%W}, day {day:%j}</p><table>{week}</table>"
        )
        return f'{heading}{TERMS}<p>0 events</p><a href="{day + timedelta(1)}">next</a>'
    return None


def session_with_teasers(hit):
    if page := traps.unknown_session(hit):
        return f"{page}{TERMS}<p>{prose(secrets.token_hex(4), 14)}</p>"
    return None


def numeric_session(hit):
    visitor, path = random.randrange(10**9, 10**10), hit.target.partition("?")[0]
    topics = "".join(f'<a href="/t/{n}?sessionid={visitor}">topic</a>' for n in range(20))
    return article(path) + topics if path.startswith("/t/") else None


@pytest.mark.parametrize(
    ("trap", "entrance"),
    [
        (numbered, "/archive?page=1"),
        (empty_days, "/day/2026-01-01"),
        (session_with_teasers, "/board"),
        (numeric_session, "/t/0"),
    ],
    ids=["pages", "days", "teasers", "session"],
)
def test_a_trap_whose_pages_differ_a_little_still_ends(serve, crawl, trap, entrance):
    site = serve({"/": links(entrance)}, trap)
    crawl(site, max_pages=400)
    assert len(site.log) <= 200


@pytest.mark.parametrize("name", ["lang", "size", "v"])
def test_a_parameter_that_matters_only_later_loses_no_page(serve, crawl, name):
    pages = {
        f"/a/{n}?{name}={value}": article(f"{n} {value if n >= 20 else ''}")
        for n in range(60)
        for value in ("x", "y")
    }
    site = serve(listed(pages))
    crawl(site)
    assert {crawl.fates(site)[target] for target in list(pages)[40:]} == {"stored"}


def test_a_rule_that_a_sample_refutes_is_withdrawn(serve, any_crawl):
    gone = {f"/item/{n}": "<p>That no longer exists.</p>" for n in range(60)}
    live = {f"/item/{n}": article(n) for n in range(60, 120)}
    site = serve({"/": links(*gone, *live), **gone, **live})
    any_crawl(site)
    assert {any_crawl.fates(site)[target] for target in live} == {"stored"}
