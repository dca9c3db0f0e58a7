"""Sitemaps and feeds."""

import gzip

from tests.support.site import Reply, article, links, plain, redirect


def urlset(*urls, more=""):
    entries = "".join(f"<url><loc>{url}</loc>{more}</url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def index(*urls):
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return Reply(f"<sitemapindex>{entries}</sitemapindex>", type="text/xml")


def with_orphans(serve):
    return serve({"/": "home"}, lambda hit: article(hit.target) if hit.target[1] == "o" else None)


def test_sitemaps_are_known_by_content_however_they_are_labelled(serve, any_crawl):
    site = with_orphans(serve)
    url, zipped = site.url, {"Content-Encoding": "gzip"}

    def packed(orphan):
        return gzip.compress(urlset(url(orphan)).encode())

    parts = {
        "/1.xml.gz": Reply(packed("/o1"), type="application/octet-stream"),
        "/2.xml.gz": Reply(packed("/o2"), headers=zipped),
        "/3.xml.gz": Reply(gzip.compress(packed("/o3")), headers=zipped),
        "/4.xml.gz": Reply(urlset(url("/o4")), type="application/gzip"),
    }
    named = {
        "/index.xml": index(*map(url, parts)),
        "/map.php": '\n\n<?xml version="1.0"?>' + urlset(url("/o5?a=1&b=2")),
        "/urls.txt.gz": Reply(gzip.compress(f"{url('/o6')}\r\n\r\n{url('/o7')}\r\n".encode())),
        "/urls.txt": plain(f"\ufeff{url('/o8')}\n"),
        "/news": f"<rss><channel><item><link>{url('/o9')}</link></item></channel></rss>",
        "/atom": '<feed><entry><link rel="edit" href="/x"/><link href="/o10"/></entry></feed>',
        "/moved.xml": redirect("/sitemap-new.xml", 301),
    }
    site.pages |= parts | named
    site.pages["/sitemap-new.xml"] = urlset(url("/o11"))
    site.pages["/sitemap.xml"] = urlset(url("/o12"))
    site.pages["/robots.txt"] = plain("".join(f"Sitemap: {url(name)}\n" for name in named))
    any_crawl(site, types="text/html")
    orphans = {f"/o{n}" for n in range(1, 13) if n != 5} | {"/o5?a=1&b=2"}
    assert any_crawl.fates(site) == dict.fromkeys({"/", *orphans}, "stored")
    archived = {record.url for record in any_crawl.records()}
    assert archived >= set(map(url, ["/robots.txt", *parts, *named]))


def test_hints_are_kept_and_listed_pages_obey_the_rules(serve, crawl):
    site, other = with_orphans(serve), serve()
    hints = "<lastmod>2024-05-06</lastmod><changefreq>Daily</changefreq><priority>.8</priority>"
    listed = (site.url("/o1"), site.url("/own"), other.url())
    site.pages["/sitemap.xml"] = urlset(*listed, more=hints)
    site.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /own")
    crawl(site)
    story = crawl.webcrawl("explain", site.url("/o1")).out
    assert "/sitemap.xml, lastmod 2024-05-06, changefreq daily, priority 0.8" in story
    assert (site.asked, other.log) == (["/", "/o1"], [])


def test_a_sitemap_is_a_seed_too(serve, crawl):
    site = with_orphans(serve)
    site.pages["/list.txt"] = plain(site.url("/o1"))
    crawl(site.url("/list.txt"), max_depth=1)
    assert crawl.fates(site) == {"/o1": "stored"}


def test_a_home_page_in_the_place_of_a_sitemap_costs_nothing(serve, new_crawl):
    home = article("home", "/a")
    for missing in (home, redirect("/")):
        site, crawl = serve({"/": home, "/a": "a", "/sitemap.xml": missing}), new_crawl()
        crawl(site)
        assert crawl.fates(site) == {"/": "stored", "/a": "stored"}


def test_indexes_that_nest_for_ever_or_name_each_other_end(serve, crawl):
    def deeper(hit):
        return index(site.url(f"{hit.target}x"), site.url("/sitemap.xml"))

    site = serve({"/": "home", "/robots.txt": plain("")}, deeper)
    assert "1 sitemaps_too_deep" in crawl(site).err
    assert len(site.asked) == 4


def test_max_depth_turns_sitemaps_off_unless_they_are_asked_for(serve, crawl):
    site = with_orphans(serve)
    site.pages |= {"/": links("/a"), "/sitemap.xml": urlset(site.url("/o1"))}
    crawl(site, max_depth=1)
    assert site.hits("/sitemap.xml") == []
    crawl(WEBCRAWL_SITEMAPS=1)
    assert crawl.fates(site)["/o1"] == "stored"


def test_a_mistake_in_a_sitemap_costs_one_entry_at_most(serve, crawl):
    site = with_orphans(serve)
    mistakes = ["<url><loc>/o1</loc><x>\x01</x></url>", "<url><loc>/o2</loc><br></url>"]
    mistakes += [
        "<url><loc>/o3</loc>",
        "<url><x>a < b</x><loc>/o4</loc></url>",
        "</urlset><urlset>",
    ]
    last = "<url><image:loc>/x</image:loc><loc><![CDATA[/o5]]></loc></url><url><loc>/ocut"
    site.pages["/sitemap.xml"] = "<urlset>" + "".join(mistakes) + last
    site.pages["/robots.txt"] = plain(f"Sitemap: {site.url('/gone.xml')}")
    assert f"1 could not be fetched, such as {site.url('/gone.xml')}" in crawl(site).err
    assert crawl.fates(site).keys() == {"/", "/o1", "/o2", "/o3", "/o4", "/o5"}


def test_sitemaps_that_list_each_other_as_pages_end(serve, crawl):
    site = serve({"/": "home", "/robots.txt": plain("")}, lambda hit: urlset(f"{hit.target}x"))
    assert "1 sitemaps_too_deep" in crawl(site).err
    assert len(site.asked) == 5
