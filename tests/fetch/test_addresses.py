"""Where connections go: the address guard, IPv6, and hosts that share an address."""

import pytest

from tests.support.site import Reply, links, plain, redirect


def test_a_page_cannot_lead_the_crawl_into_a_private_network(serve, any_crawl):
    linked, moved_to, mapped = (serve({"/": "inside"}) for _ in range(3))
    named = serve({"/": "inside"}, name="inside.localhost")
    site = serve(
        {
            "/": links(linked.url(), named.url(), "/away"),
            "/away": redirect(moved_to.url()),
            "/robots.txt": plain(f"Sitemap: {mapped.url('/map.xml')}"),
        }
    )
    done = any_crawl(site, scope="web")
    assert [inside.log for inside in (linked, moved_to, mapped, named)] == [[]] * 4
    assert done.err.count("Refused a host whose address is not public") == 1
    assert "WEBCRAWL_ALLOW_NETWORKS" in done.err
    for inside in (linked, moved_to, named):
        assert any_crawl.fates(inside) == {"/": "refused private_address"}

    any_crawl(WEBCRAWL_ALLOW_NETWORKS=f"{linked.address}/32")
    assert (linked.asked, moved_to.log) == (["/"], [])


def test_robots_txt_cannot_redirect_there_either(serve, crawl):
    inside = serve()
    site = serve({"/": "home", "/robots.txt": redirect(inside.url("/robots.txt"))})
    crawl(site)
    assert (inside.log, site.asked) == ([], ["/"])


def test_ipv6(serve, crawl):
    try:
        site = serve({"/": links("/a"), "/a": "a"}, address="::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    crawl(site)
    assert crawl.response(site.url("/a")).headers["WARC-IP-Address"] == "::1"


def test_hosts_at_one_address_share_a_cap(serve, crawl):
    held = Reply(links("/a"), until=lambda: site.most_at_once >= 3, after=0.1)
    site = serve({}, held, name="h.localhost")
    seeds = [site.url().replace("//h", f"//h{n}") for n in range(10)]
    crawl(*seeds, WEBCRAWL_IP_CONCURRENCY=3)
    assert site.most_at_once == 3
    assert len(site.asked) == len(crawl.fates()) == 20


def test_a_dead_host_is_tried_a_few_times_and_not_once_for_each_url(serve, crawl):
    dead = serve({}, lambda hit: "back")
    dead.stop()
    site = serve({"/": links(*(dead.url(f"/{n}") for n in range(50)))})
    crawl(site, scope="web", WEBCRAWL_ALLOW_NETWORKS=dead.address, WEBCRAWL_BACK_OFF=0.01)
    assert crawl.query("SELECT count(*) FROM visits WHERE outcome = 'failed'") == [(3,)]
    dead.start()
    crawl()
    assert len(dead.asked) == 50
