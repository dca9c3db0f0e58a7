"""Disabling a middleware in the settings, or putting a subclass in its place."""

from tests.support import project
from tests.support.project import beside, instead, without
from tests.support.site import Reply, article, links, plain, prose
from webcrawl.middlewares.directives import DirectivesMiddleware
from webcrawl.middlewares.pacing import PacingMiddleware
from webcrawl.middlewares.url_filter import UrlFilterMiddleware

SECRET = "<meta name=robots content='noindex, nofollow'>"


def test_without_the_url_filter_every_link_is_followed_but_for_the_address_guard(serve, crawl):
    allowed, private = serve({"/": "allowed"}), serve({"/": "private"})
    home = links("/denied", allowed.url(), private.url()) + "<a rel=nofollow href=/ugc>ugc</a>"
    site = serve({"/": home, "/denied": "denied", "/ugc": "ugc"})

    crawl(
        site,
        deny="denied",
        SPIDER_MIDDLEWARES=without(UrlFilterMiddleware),
        WEBCRAWL_ALLOW_NETWORKS=f"{allowed.address}/32",
    )

    assert (site.asked, allowed.asked, private.log) == (["/", "/denied", "/ugc"], ["/"], [])
    assert crawl.fates(private) == {"/": "refused private_address"}


def test_a_resume_without_the_url_filter_fetches_what_it_had_refused(serve, crawl):
    site = serve({"/": links("/denied"), "/denied": "denied"})
    crawl(site, deny="denied")
    assert crawl.fates(site)["/denied"] == "refused denied"

    crawl(SPIDER_MIDDLEWARES=without(UrlFilterMiddleware))

    assert site.asked == ["/", "/denied"]


def test_what_a_subclass_of_the_url_filter_drops_is_recorded_and_never_fetched(serve, any_crawl):
    sitemap = "<urlset><url><loc>{}</loc></url></urlset>"
    site = serve({"/": links("/drafts", "/denied", "/a"), "/a": links("/drafts")})
    site.pages["/sitemap.xml"] = Reply(sitemap.format(site.url("/drafts-all")), type="text/xml")
    stricter = instead(project.StricterFilter, 30)

    any_crawl(site, deny="denied", SPIDER_MIDDLEWARES=stricter)
    any_crawl(deny="other", SPIDER_MIDDLEWARES=stricter)

    assert site.asked == ["/", "/a", "/denied"]
    fates = any_crawl.fates(site)
    assert fates["/drafts"] == fates["/drafts-all"] == "refused filtered"


def test_a_rebuilt_frontier_does_not_queue_what_a_subclass_dropped(serve, crawl):
    site = serve({"/": links("/drafts", "/a"), "/a": "a"})
    stricter = instead(project.StricterFilter, 30)
    crawl(site, max_pages=1, SPIDER_MIDDLEWARES=stricter)
    for file in crawl.path.glob("frontier.sqlite*"):
        file.unlink()

    crawl.webcrawl("rebuild")
    crawl(max_pages=10, SPIDER_MIDDLEWARES=stricter)

    assert site.asked == ["/", "/a"]
    assert crawl.fates(site)["/drafts"] == "refused filtered"


def test_a_subclass_of_the_url_filter_admits_more_but_not_a_private_address(serve, crawl):
    private = serve()
    site = serve({"/": links("/denied", "/denied-but-wanted", private.url("/wanted"))})

    crawl(site, deny="denied", SPIDER_MIDDLEWARES=instead(project.LaxerFilter, 30))

    assert (site.asked, private.log) == (["/", "/denied-but-wanted"], [])
    assert crawl.fates(private) == {"/wanted": "refused private_address"}


def test_a_subclass_of_the_url_filter_rewrites_links(serve, crawl):
    site = serve({"/": links("/a?sort=up", "/a?sort=down", "/denied?x=1"), "/a": "a"})

    crawl(site, deny="denied$", SPIDER_MIDDLEWARES=instead(project.RewritingFilter, 30))

    assert site.asked == ["/", "/a"]
    assert crawl.fates(site)["/denied"] == "refused denied"


def test_without_the_directives_middleware_robots_meta_tags_are_ignored(serve, crawl):
    tagged = Reply(article("tagged", "/last"), headers={"X-Robots-Tag": "noindex, nofollow"})
    site = serve({"/": SECRET + article("home", "/tagged"), "/tagged": tagged, "/last": "last"})

    crawl(site, DOWNLOADER_MIDDLEWARES=without(DirectivesMiddleware))

    assert crawl.fates(site) == {"/": "stored", "/tagged": "stored", "/last": "stored"}


def test_a_subclass_of_the_directives_middleware_chooses_where_they_hold(serve, crawl):
    site = serve({"/docs": SECRET + article("docs", "/blog"), "/blog": SECRET + links("/post")})

    crawl(site.url("/docs"), DOWNLOADER_MIDDLEWARES=instead(project.DirectivesExceptInDocs, 581))

    assert crawl.fates(site) == {
        "/docs": "stored",
        "/blog": "noindex noindex",
        "/post": "refused robots_nofollow",
    }


def test_without_the_pacing_middleware_no_delay_is_kept(serve, any_crawl):
    """With either delay, the crawl would outlast the limit that every crawl in a test has."""
    robots = plain("User-agent: *\nCrawl-delay: 500\nDisallow: /b")
    site = serve({"/robots.txt": robots, "/": links("/a", "/b", "/c"), "/a": "a", "/c": "c"})

    any_crawl(site, delay=500, DOWNLOADER_MIDDLEWARES=without(PacingMiddleware))

    assert sorted(site.asked) == ["/", "/a", "/c"]


def test_a_subclass_of_the_pacing_middleware_sets_the_delay(serve, crawl):
    site = serve({"/": links("/a", "/b"), "/a": "a", "/b": "b"})

    crawl(site, DOWNLOADER_MIDDLEWARES=instead(project.SlowerPacing, 620))

    assert site.asked == ["/", "/a", "/b"]
    assert min(site.gaps) >= 0.29


def test_a_response_that_is_dropped_before_it_is_parsed_is_not_archived(serve, crawl):
    """Its robots meta tag has not been read, and may forbid that."""
    site = serve({"/": links("/secret"), "/secret": SECRET + article("hidden")})

    crawl(site, DOWNLOADER_MIDDLEWARES=beside(project.FailsOnAResponse, 600))

    assert crawl.fates(site) == {"/": "stored", "/secret": "refused ignored"}
    assert not crawl.holds(prose("hidden")[:60])
