"""The orders in which a crawl can go."""

import json
from math import inf

import pytest

from tests.support.crawling import wait_until
from tests.support.site import Reply, article, links, plain, redirect


def asked(site):
    return " ".join(target.lstrip("/") or "/" for target in site.asked)


def site_of(serve, graph):
    """`graph` gives each page's links as letters. Any other page is a leaf."""
    pages = {f"/{name}": article(name, *(f"/{c}" for c in to)) for name, to in graph.items()}
    return serve(pages, otherwise=lambda hit: None if "." in hit.target else article(hit.target))


def sitemap(site, **priorities):
    entries = (
        f"<url><loc>{site.url('/' + name)}</loc><priority>{priority}</priority></url>"
        for name, priority in priorities.items()
    )
    return Reply(f"<urlset>{''.join(entries)}</urlset>", type="application/xml")


def test_a_queued_url_rises_with_its_backlinks_across_a_resume(serve, any_crawl):
    site = site_of(serve, {"": "abcde", "a": "eeed", "d": "xe", "e": "c"})
    any_crawl(site, order="backlinks", max_pages=2)
    any_crawl(max_pages="none")
    assert asked(site) == "/ a d e c b x"


def test_opic_shares_out_cash_and_a_redirect_hands_it_on(serve, any_crawl):
    site = site_of(serve, {"": "abr", "a": "uvwx", "b": "yz"})
    site.pages["/r"] = redirect("/s")
    site.pages["/s"] = article("s", "/x")
    any_crawl(site, order="opic")
    assert asked(site) == "/ a b r s x y z u v w"


def test_a_change_of_order_applies_to_what_is_queued_and_so_does_a_rebuild(serve, any_crawl):
    site = site_of(serve, {"": "abcdef", "a": "fe", "b": "f", "f": "d", "d": "x", "e": "x"})
    any_crawl(site, max_pages=3)
    assert "Order: backlinks" in any_crawl(order="backlinks", max_pages=4).err
    any_crawl.webcrawl("rebuild", "--force")
    any_crawl(max_pages="none")
    assert asked(site) == "/ a b f d e x c"


def test_pagerank_is_computed_anew_from_links_that_come_later(serve, any_crawl):
    """When `h` is fetched it is worth little, and only the computation passes on what it gains."""

    def last_fan(hit):
        wait_until(has_overtaken)  # The crawl itself does not wait for the computation.
        return article("last fan", "/h")

    def has_overtaken():
        queue = any_crawl.priorities()
        is_ahead = queue.get(site.url("/h0"), 0) < queue.get(site.url("/g0"), -inf)
        return is_ahead or "/h0" in site.asked  # A quick computation puts it before this page.

    fans = [f"f{n}" for n in range(12)]
    pages = {
        "/": article("home", "/h", "/g", *(f"/{fan}" for fan in fans)),
        "/h": article("h", *(f"/h{n}" for n in range(6))),
        "/g": article("g", *(f"/g{n}" for n in range(4))),
        **{f"/{fan}": article(fan, "/h") for fan in fans},
        "/f11": last_fan,
    }
    site = serve(pages, otherwise=lambda hit: None if "." in hit.target else article(hit.target))
    any_crawl(site, order="pagerank", WEBCRAWL_RESCORE_GROWTH=0.05)
    leaves = [target[1] for target in site.asked if target[1:2] in "gh" and len(target) == 3]
    assert "".join(leaves) == "hhhhhhgggg"


@pytest.mark.parametrize("order", ["bfs", "backlinks", "opic"])
def test_a_sitemaps_priorities_count_for_linked_pages_too(serve, crawl, order):
    site = site_of(serve, {"": "ab"})
    site.pages["/sitemap.xml"] = sitemap(site, x=0.2, a=0.1, y=0.7, b=1.0)
    crawl(site, order=order)
    assert site.asked[1] == "/b"
    assert site.asked.index("/y") < site.asked.index("/x")


def test_in_backlinks_a_host_that_leads_early_does_not_keep_the_budget(serve, any_crawl):
    """Each page links to the next ten, so plain counts would follow the first site to its end."""

    def page(hit):
        if not hit.target[1:].isdigit():
            return None
        if hit.target == "/30":  # The crawl itself does not wait for the votes to be counted.
            wait_until(has_other_a_chance)
        return article(hit.target, *(f"/{int(hit.target[1:]) + n}" for n in range(1, 11)))

    def has_other_a_chance():
        if min(len(site.asked) for site in sites) > 1:
            return True
        queue, behind = any_crawl.priorities(), min(sites, key=lambda site: len(site.asked))
        return min(queue, key=queue.get).startswith(behind.url())

    sites = [serve(otherwise=page), serve(otherwise=page)]
    seeds = (site.url("/0") for site in sites)
    any_crawl(*seeds, order="backlinks", CONCURRENT_REQUESTS=1, max_pages=45)
    assert min(len(site.asked) for site in sites) > 1


def test_random_depends_on_its_seed_alone(serve, new_crawl, redis_url):
    site, runs = site_of(serve, {"": "abcdefghijkl"}), []
    for settings in ({}, {"REDIS_URL": redis_url}, {"WEBCRAWL_RANDOM_SEED": 7}):
        new_crawl(**settings)(site, order="random")
        runs.append(asked(site))
        site.log.clear()
    assert runs[0] == runs[1] != runs[2]
    assert sorted(runs[0]) == sorted(runs[2])


def test_priority_decides_among_hosts_and_each_keeps_its_delay(serve, any_crawl):
    small, large = site_of(serve, {"": "ab"}), site_of(serve, {"": "abcdefgh"})
    any_crawl(small, large, order="larger-sites", CONCURRENT_REQUESTS=1, max_pages=7)
    assert (asked(small), asked(large)) == ("/", "/ a b c d e")

    large.log.clear()
    process = any_crawl.start(max_pages="none", WEBCRAWL_HOSTS={large.host: {"delay": 9000}})
    wait_until(lambda: asked(small) == "/ a b")
    process.interrupt()
    assert len(large.log) <= 1


ORDER = """
from webcrawl.orders import Order

class ByAnchor(Order):
    def score(self, lead):
        return int(lead.text or 0)
"""


def test_a_users_own_order_and_its_mistakes(serve, any_crawl):
    def numbered(**texts):
        return "".join(f'<a href="/{name}">{text}</a>' for name, text in texts.items())

    site = serve({"/": numbered(a=1, b=2, c=1e12), "/c": numbered(a=5)}, lambda hit: plain("x"))
    module = any_crawl.directory / "mine.py"
    module.write_text(ORDER)

    failed = any_crawl(site, WEBCRAWL_ORDER="mine.ByAnchor", status=1)
    assert f"The order ByAnchor failed on {site.url('/c')}: ValueError" in failed.err
    module.write_text(ORDER.replace("int(", "float("))
    site.log.clear()
    any_crawl()
    assert asked(site) == "/ c a b"

    report = any_crawl.webcrawl(
        "report", "orders", "--format=json", "-sWEBCRAWL_ORDER=mine.ByAnchor"
    )
    assert "mine.ByAnchor" in [row["order"] for row in json.loads(report.out)]


def test_a_worker_does_not_join_without_the_crawls_own_order(serve, new_crawl, redis_url):
    first, second = (new_crawl(REDIS_URL=redis_url, crawl_id="own-order") for _ in range(2))
    (first.directory / "mine.py").write_text(ORDER)
    first(serve({"/": article("home")}), WEBCRAWL_ORDER="mine.ByAnchor")
    for _ in range(2):
        assert "-s WEBCRAWL_ORDER=mine.ByAnchor" in second(status=2, **second.defaults).err


def test_an_order_that_cannot_be_used_leaves_no_job(serve, crawl):
    site = serve({"/": links()})
    assert "no subclass of" in crawl(site, WEBCRAWL_ORDER="json.JSONDecoder", status=2).err
    assert "needs a topic" in crawl(site, order="topic", status=2).err
    assert not crawl.path.exists()
