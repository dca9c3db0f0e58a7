"""Views of known pages are tried and then left, and pages that only look like views are kept."""

import hashlib

import pytest

from tests.support.site import Reply, article, links, prose

NAMES = [f"topic{prose(n, 1)}" for n in range(30)]
NOINDEX = "<meta name=robots content=noindex>"


def stored(crawl, site):
    return {target for target, fate in crawl.fates(site).items() if fate.startswith("stored")}


def wiki(serve, *views):
    """Each view is a pattern for its URL, and a function from a page's name to its reply."""
    pages = {"/": links(*(f"/wiki/{name}" for name in NAMES))}
    for name in NAMES:
        pages[f"/wiki/{name}"] = article(name, *(url.format(name) for url, _ in views))
        pages |= {url.format(name): reply(name) for url, reply in views}
    return serve(pages)


def revisions(name):
    return f"<title>History</title>{links(*(f'/wiki/{name}?oldid={n}' for n in range(3)))}"


VIEWS = [
    ("/index.php?title={}&action=history", revisions),
    ("/wiki/{}/history", revisions),
    ("/wiki/{}?printable=yes", article),
    ("/wiki/Special:WhatLinksHere/{}", lambda name: links("/")),
    ("/wp-json/pages/{}", lambda name: Reply("{}", type="application/json")),
    ("/login?next=/wiki/{}", lambda name: "<p>Who are you?"),
    # No word gives these away.
    ("/wiki/{}/annex", lambda name: f"<title>{name}</title><h1>{name}</h1>There are no files."),
    ("/wiki/{}?tab=zq", lambda name: NOINDEX + article(f"about {name}")),
    ("/kurz/{}", lambda name: f"<link rel=canonical href=/wiki/{name}>{article(name)}"),
]


def test_views_are_left_until_they_are_asked_for(serve, any_crawl):
    site = wiki(serve, *VIEWS)
    pages = {"/", *(f"/wiki/{name}" for name in NAMES)}

    assert "finished and complete" in any_crawl(site).err

    assert {target for target in stored(any_crawl, site) if target.count("/") < 3} == pages
    assert len(site.asked) <= 2.5 * len(pages)
    assert not [target for target in site.asked if "wp-json" in target]
    said = any_crawl.webcrawl("explain", site.url(VIEWS[0][0].format(NAMES[-1]))).out
    assert "action=history" in said.partition("view: ")[2]
    assert "--views" in said

    any_crawl(views="on")
    assert set(site.asked) >= site.pages.keys()


def test_a_budget_is_spent_on_ordinary_urls_first(serve, crawl):
    pages = {f"/p{n}": article(n, f"/p{n}?action=history&x=1", f"/p{n + 1}") for n in range(10)}
    site = serve(pages)

    crawl(site.url("/p0"), max_pages=10)

    assert site.asked == list(pages)


def test_pages_that_only_look_like_views_are_all_kept(serve, crawl):
    site = wiki(
        serve,
        ("/wiki/{}/history", lambda name: article(f"the history of {name}")),
        ("/wiki/{}?version=2", lambda name: article(f"{name} in version 2")),
        ("/wiki/{}?order=lepidoptera", lambda name: article(f"moths of {name}")),
        ("/download?name={}x&format=csv", lambda name: Reply(prose(f"{name},"), type="text/csv")),
        ("/wiki/{}?rev=B", lambda name: article(f"revision B of {name}")),
        ("/wiki/{}/create", lambda name: f"<table><td>{name}<td>string</table>"),
        ("/wiki/{}/photo", lambda name: f"<title>{name}</title><img src=/{len(name)}{name}.jpg>"),
        ("/wiki/{}/score", lambda name: f"<title>{name}</title>Score: {NAMES.index(name)}"),
        ("/wiki/{}/raw/data.csv", lambda name: Reply(f"{name},7", type="text/csv")),
        ("/blog/log/{}", lambda name: article(f"the log of {name}")),
        ("/wiki/{}/changes", lambda name: f"<table><td>{name}<td>7</table>{links('/')}"),
    )
    digests = (hashlib.sha1(name.encode()).hexdigest() for name in NAMES)
    more = [*(f"/article/{digest}" for digest in digests), "/index.php?action=history"]
    more += [f"/man/{command}" for command in ("tree", "file", "diff", "patch", "log", "stats")]
    site.pages |= {target: article(target) for target in more}
    site.pages["/"] += links(*more)

    crawl(site)

    assert stored(crawl, site) == site.pages.keys()


def test_a_sitemap_vouches_for_a_view_and_a_feed_does_not(serve, crawl):
    site = wiki(serve, ("/wiki/{}?oldid=7", lambda name: article(f"old {name}")))
    listed = [f"/wiki/{name}?oldid=7" for name in NAMES]
    sitemap = "".join(f"<url><loc>{site.url(target)}</loc></url>" for target in listed[:9])
    feed = "".join(f"<item><link>{site.url(target)}</link></item>" for target in listed[9:])
    site.pages["/sitemap.xml"] = Reply(f"<urlset>{sitemap}</urlset>", type="text/xml")
    site.pages["/feed"] = Reply(f"<rss><channel>{feed}</channel></rss>", type="text/xml")
    site.pages["/"] += links("/feed")

    crawl(site)

    assert stored(crawl, site).intersection(listed) == set(listed[:9])


def test_a_listing_that_leads_to_new_pages_is_never_waste(serve, crawl):
    pages = {f"/item/{name}": article(name) for name in NAMES}
    tags = {f"/tags?id={n}": NOINDEX + links(*list(pages)[n % 7 * 4 :][:4]) for n in range(50)}
    tags["/tags?id=50"] = NOINDEX + links(*list(pages)[28:])
    site = serve({"/": links(*tags), **tags, **pages})

    crawl(site)

    assert stored(crawl, site) == {"/", *pages}


def test_good_pages_behind_a_run_of_hidden_ones_are_found(serve, crawl):
    pages = {f"/user/{n}": NOINDEX * (n < 45) + article(n) for n in range(60)}
    site = serve({"/": links(*pages), **pages})

    crawl(site)

    assert stored(crawl, site) == {"/", *list(pages)[45:]}


def test_an_own_site_that_says_noindex_all_over_is_crawled_whole(serve, crawl):
    site = wiki(serve, ("/wiki/{}/details", lambda name: article(f"details of {name}")))
    site.pages = {target: NOINDEX + page for target, page in site.pages.items()}

    crawl(site, own=site.host)

    assert stored(crawl, site) == site.pages.keys()


def test_each_value_of_a_trackers_filters_is_tried_once(serve, crawl):
    tickets = {f"/ticket/{n}": article(n) for n in range(12)}

    def query(hit):
        if not hit.target.startswith("/query"):
            return None
        chosen = dict(pair.split("=") for pair in hit.target.partition("?")[2].split("&"))
        changes = [(name, f"v{n}") for name in ("owner", "milestone", "type") for n in range(4)]
        others = (chosen | {name: value} for name, value in [*changes, ("status", "closed")])
        targets = ["/query?" + "&".join(map("=".join, other.items())) for other in others]
        return links(*targets, *list(tickets)[chosen["status"] == "closed" :: 2])

    site = serve({"/": links("/query?status=open"), **tickets}, query)

    crawl(site)

    assert stored(crawl, site) >= tickets.keys()
    assert len(site.asked) < 70  # There are 250 queries.


@pytest.mark.parametrize("has_plain_urls", [True, False])
def test_a_code_browser_gives_each_file_once(serve, crawl, has_plain_urls):
    commits = [hashlib.sha1(bytes([n])).hexdigest() for n in range(10)]

    def browser(hit):
        path, _, query = hit.target.partition("?")
        pinned = f"?{query}" if query else ""
        if path == "/r/tree/":
            return links(*(f"/r/tree/{name}{pinned}" for name in NAMES))
        if path.startswith("/r/tree/"):
            return article(path, path.replace("tree", "log"), path.replace("tree", "plain"))
        trees = (f"/r/tree/?id={commit}" for commit in commits)
        return links(*trees, *["/r/tree/"] * has_plain_urls) if path.startswith("/r/") else None

    site = serve({}, browser)

    crawl(site.url("/r/"))

    files = [target for target in stored(crawl, site) if "/tree/topic" in target]
    assert sorted(file.partition("?")[0] for file in files) == sorted(f"/r/tree/{n}" for n in NAMES)
    assert has_plain_urls == (not any("?" in file for file in files))
    assert len(site.asked) <= 4 * len(NAMES)


def test_a_missing_page_that_answers_200_is_a_broken_link(serve, crawl):
    missing = f"{NOINDEX}<title>gone</title><h1>This topic does not exist yet</h1>"
    site = serve({"/": article("home", "/gone"), "/gone": missing})
    crawl(site, own=site.host)

    assert "soft_404" in crawl.webcrawl("report", "broken", "--fail", status=1).out
