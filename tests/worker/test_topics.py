"""Crawls with a topic."""

import json
import random
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.crawling import wait_until
from tests.support.site import Reply, article, links, prose, redirect

TOPIC = "growing orchids"


def on_topic(seed, *targets):
    return article(seed, *targets) + "<p>" + "An orchid grows slowly. " * 8


def anything(make):
    return lambda hit: None if "." in hit.target else make(hit.target)


def test_the_anchor_the_url_and_the_text_around_a_link_all_count(serve, any_crawl):
    home = """
        <p><a href="/1">Contact</a> <p>All about the <a href="/2">weather</a>.
        <p>Read how an orchid is grown <a href="/3">here</a>.
        <p><a href="/orchid-growing">More</a> <p><a href="/5">How orchids grow</a>
    """
    site = serve({"/": home, "/5": on_topic("five")}, anything(article))
    run = any_crawl(site, topic=TOPIC)

    assert site.asked == ["/", "/5", "/orchid-growing", "/3", "/1", "/2"]
    rows = any_crawl.rows(site)
    assert rows["/5"]["relevance"] > 0.5
    assert rows["/1"]["relevance"] == 0
    assert "harvest rate  50.0%: 3 of 6" in run.err
    assert "on topic" in any_crawl.webcrawl("explain", site.url("/5")).out


def test_it_tunnels_through_three_pages_and_further_on_request(serve, any_crawl):
    def tunnel(name, length):
        steps = {f"/{name}{n}": article(f"{name}{n}", f"/{name}{n + 1}") for n in range(length)}
        return steps | {f"/{name}{length}": on_topic(name)}

    site = serve({"/": links("/a0", "/b0"), **tunnel("a", 3), **tunnel("b", 4)})
    run = any_crawl(site, topic=TOPIC)
    assert (any_crawl.fates(site)["/a3"], any_crawl.fates(site)["/b4"]) == (
        "stored",
        "refused off_topic",
    )
    assert "WEBCRAWL_TUNNEL_DEPTH=5" in run.err
    assert "0 queued" in any_crawl.webcrawl("rebuild", "--force").out

    any_crawl(WEBCRAWL_TUNNEL_DEPTH=5)
    assert any_crawl.fates(site)["/b4"] == "stored"
    assert len(site.asked) == len(set(site.asked))


def test_a_better_link_leaves_a_url_its_depth(serve, any_crawl):
    pages = {"/": links("/a", "/x"), "/a": '<a href="/x">Orchids</a>', "/x": links("/y")}
    site = serve(pages, anything(article))
    any_crawl(site, topic=TOPIC, max_depth=2)
    assert site.asked == ["/", "/a", "/x", "/y"]


DETAILS = """
from webcrawl.spiders.site import SiteSpider

class Details(SiteSpider):
    name = "details"

    def parse(self, response):
        yield from response.follow_all(css="a", callback=self.detail)

    def detail(self, response):
        yield {"detail": response.url}
"""


def test_a_subclasss_request_keeps_its_callback_when_it_moves(serve, crawl):
    site = serve({"/": '<a href="/x">Orchids</a>', "/x": on_topic("x")})
    (crawl.directory / "details.py").write_text(DETAILS)
    env = {"PYTHONPATH": str(crawl.directory)}
    crawl(site, spider="details", topic=TOPIC, SPIDER_MODULES="details", env=env)
    assert json.loads(crawl.webcrawl("export", "--items").out) == {"detail": site.url("/x")}


def test_a_barren_host_is_given_up_until_that_is_overruled(serve, any_crawl):
    home = links(*(f"/{n}" for n in range(30)))
    barren, rich = serve({"/": home}, anything(article)), serve({"/": home}, anything(on_topic))
    any_crawl(barren, rich, topic=TOPIC, WEBCRAWL_BARREN_AFTER=10)
    assert (len(barren.asked), len(rich.asked)) == (10, 31)
    assert list(any_crawl.fates(barren).values()).count("refused barren_host") == 21

    any_crawl(WEBCRAWL_BARREN_AFTER=0)
    assert len(barren.asked) == 31


def test_a_large_sitemap_does_not_swamp_it(serve, crawl):
    pages = {
        "/": links("/a"),
        "/a": article("a", "/b"),
        "/b": article("b", *(f"/p{n}" for n in range(5))),
    }
    site = serve(pages | {f"/p{n}": on_topic(n) for n in range(5)}, anything(article))
    entries = "".join(
        f"<url><loc>{site.url(target)}</loc><priority>1.0</priority></url>"
        for target in [*(f"/item/{n}" for n in range(5000)), "/growing-orchids"]
    )
    site.pages["/sitemap.xml"] = Reply(f"<urlset>{entries}</urlset>", type="application/xml")
    crawl(site, topic=TOPIC, max_pages=12)
    assert {"/growing-orchids", *(f"/p{n}" for n in range(5))} <= set(site.asked)


def shop(serve, salt, learner=None):
    """Serve a site where no link names the topic, but those that say "greenhouse" lead to it.

    A crawl does not wait while its queue is rescored. So after 16 pages the site waits for the
    crawl that is given as `learner`, until that has put the greenhouses first.
    """
    words = ["greenhouse", "kitchen", "garage", "attic"] * 25
    random.Random(salt).shuffle(words)
    home = "".join(f'<p><a href="/{n}">{word} {prose(n, 1)}</a>' for n, word in enumerate(words))
    greenhouses = {f"/{n}" for n, word in enumerate(words) if word == "greenhouse"}

    def has_learnt():
        queue = learner.priorities()
        ranks = [urlsplit(url).path in greenhouses for url in sorted(queue, key=queue.get)]
        return ranks == sorted(ranks, reverse=True)

    def page(target):
        if learner and len(site.asked) == 17:
            wait_until(has_learnt)
        return (on_topic if target in greenhouses else article)(int(target[1:]))

    site = serve({"/": home}, anything(page))
    return site


def finds(crawl):
    return crawl.query("SELECT sum(on_topic) FROM visits")[0][0]


def test_the_classifier_learns_what_pays_off_and_starts_the_next_crawl(serve, any_crawl, new_crawl):
    plain, second = new_crawl(), new_crawl()
    plain(shop(serve, 1), topic=TOPIC, max_pages=41)
    any_crawl(shop(serve, 1, any_crawl), topic=TOPIC, max_pages=41, WEBCRAWL_LEARN_LINKS=1)
    assert finds(plain) < 14
    assert finds(any_crawl) > 20

    second(shop(serve, 2), topic=TOPIC, max_pages=11, WEBCRAWL_CLASSIFIER=any_crawl.path)
    assert finds(second) == 10


def test_examples_are_read_first_and_their_hosts_are_not_crawled(serve, any_crawl):
    elsewhere = serve(
        {"/old": redirect("/new"), "/new": Reply(on_topic("example", "/more"), after=0.5)}
    )
    home = '<a href="/1">Contact</a> <a href="/2">Bonsai</a> <a href="/3">Orchids</a>'
    site = serve({"/": home, "/3": on_topic("three")}, anything(article))
    file = any_crawl.directory / "mine.txt"
    file.write_text("A bonsai needs pruning. " + prose("bonsai", 20))

    examples = f"{elsewhere.url('/old')} {elsewhere.url('/gone')} {file}"
    run = any_crawl(site, examples=examples, max_pages=4)
    assert f"The example {elsewhere.url('/gone')} gave no text" in run.err
    file.unlink()
    any_crawl(max_pages="none")

    assert site.asked == ["/", "/3", "/2", "/1"]
    assert {hit.target for hit in elsewhere.log} == {"/robots.txt", "/old", "/new", "/gone"}
    assert any_crawl.rows(site)["/3"]["relevance"] > 0.3


def test_a_topic_can_be_added_to_a_paused_crawl_and_dropped(serve, crawl):
    site = serve({"/": '<a href="/1">Contact</a> <a href="/2">Orchids</a>'}, anything(article))
    crawl(site, max_pages=1)
    crawl(topic=TOPIC, max_pages=2)
    crawl(topic="", max_pages="none")
    assert site.asked == ["/", "/2", "/1"]
    assert [row["relevance"] for row in crawl.rows().values()] == [None, None, 0]


def test_a_worker_that_joins_takes_over_the_topic_and_what_was_learnt(serve, new_crawl, redis_url):
    first, second = (new_crawl(REDIS_URL=redis_url, crawl_id="greenhouse") for _ in range(2))
    first(shop(serve, 1, first), topic=TOPIC, max_pages=21, WEBCRAWL_LEARN_LINKS=1)
    second(max_pages=28, **second.defaults)
    assert finds(second) == 7
    assert (
        json.loads((second.path / "classifier.json").read_text())["weights"]["anchor:greenhous"] > 0
    )


def test_a_topic_that_cannot_be_used(serve, crawl):
    site = serve({"/": article("home")})
    assert "only words that any page has" in crawl(site, topic="of the", status=2).err
    assert "No such file" in crawl(site, examples="missing.html", status=2).err
    assert "WEBCRAWL_SEARXNG_URL" in crawl(topic=TOPIC, status=2).err
    assert not crawl.path.exists()
    assert "No example gave any text" in crawl(site, examples=site.url("/gone"), status=1).err


def searxng(serve, urls, **options):
    def search(hit):
        query = parse_qs(urlsplit(hit.target).query)
        assert (query["q"], query["format"]) == ([TOPIC], ["json"])
        start = 2 * (int(query["pageno"][0]) - 1)
        results = [{"url": url, "title": "…"} for url in urls[start : start + 2]]
        return Reply(json.dumps({"query": TOPIC, "results": results}), type="application/json")

    return serve(otherwise=search, **options)


def test_seeds_come_from_searxng_once_and_meet_the_address_guard(serve, any_crawl):
    site, private = serve(otherwise=anything(on_topic)), serve(otherwise=anything(on_topic))
    urls = [
        site.url("/a"),
        "magnet:?xt=1",
        private.url(),
        site.url("/b"),
        site.url("/c"),
        site.url("/d"),
    ]
    engine = searxng(serve, urls)
    settings = {"WEBCRAWL_SEARXNG_URL": engine.url(), "WEBCRAWL_SEARXNG_RESULTS": 4}
    any_crawl(topic=TOPIC, WEBCRAWL_ALLOW_NETWORKS=site.address, **settings, **any_crawl.defaults)
    any_crawl()

    assert len(engine.log) == 3
    assert site.asked == ["/a", "/b", "/c"]
    assert private.log == []
    assert any_crawl.fates(private) == {"/": "refused private_address"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=403), "JSON API is switched off: add `json` to `search.formats`"),
        (Reply('{"results": [], "unresponsive_engines": [["bing", "timeout"]]}'), "bing"),
        (Reply("<p>Welcome"), "did not answer with SearXNG's JSON"),
    ],
)
def test_a_searxng_that_gives_no_seeds(serve, crawl, reply, message):
    engine = serve(otherwise=lambda hit: reply)
    assert message in crawl(topic=TOPIC, WEBCRAWL_SEARXNG_URL=engine.url(), status=2).err
    assert not crawl.path.exists()
