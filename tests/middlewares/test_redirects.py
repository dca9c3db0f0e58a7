"""Redirects, and the cookies that they depend on."""

from tests.support.site import Raw, article, links, plain, redirect


def test_a_chain_may_return_to_its_start_but_not_for_ever(serve, any_crawl):
    def behind_the_gate(hit):
        return article(hit.target) if "cookie" in hit.headers else redirect("/hello")

    site = serve(
        {
            "/": links("/doc", "/l?b=2&a=1", "/spin", "/ping", "/pong"),
            "/doc": behind_the_gate,
            "/hello": redirect("/doc", Set_Cookie="seen=1; Path=/"),
            "/l?b=2&a=1": redirect("/l?a=1&b=2", 301),
            "/l?a=1&b=2": "sorted",
            "/spin": redirect("/spin"),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
        }
    )
    any_crawl(site)
    fates = any_crawl.fates(site)
    assert (fates["/doc"], fates["/l?a=1&b=2"]) == ("stored", "stored")
    assert fates["/spin"] == "failed redirect_loop"
    assert "failed redirect_loop" in (fates["/ping"], fates["/pong"])
    assert len(site.hits("/spin")) == 21
    assert any_crawl.response(site.url("/hello")).http.get_statuscode() == "302"


def test_pages_that_met_a_gate_together_all_get_through(serve, crawl):
    def gated(hit):
        return article(hit.target) if "cookie" in hit.headers else redirect("/gate")

    pages = {f"/{n}": gated for n in range(12)}
    gate = redirect("/", Set_Cookie="seen=1")
    site = serve({"/": links(*pages), "/gate": gate, **pages})
    crawl(site, host_concurrency=6)
    assert {crawl.fates(site)[target] for target in pages} == {"stored"}


def test_each_hop_is_subject_to_the_scope_and_robots_txt(serve, crawl):
    other = serve()
    moves = {
        "/out": redirect(other.url()),
        "/in": redirect("/staff/a"),
        "/mail": redirect("mailto:a@a.test"),
        "/file": redirect("file:///etc/hostname"),
    }
    site = serve(
        {"/": links(*moves), "/robots.txt": plain("User-agent: *\nDisallow: /staff/"), **moves}
    )
    crawl(site)
    fates = crawl.fates(site)
    assert fates["/staff/a"] == "refused robots_txt"
    assert fates["/mail"] == fates["/file"] == "failed bad_redirect"
    assert crawl.fates(other) == {"/": "refused out_of_scope"}
    assert (other.log, site.hits("/staff/a")) == ([], [])


def test_location_is_taken_as_browsers_take_it(serve, crawl):
    locations = {
        b"next": "/d/next",
        b"/with space#part": "/with%20space",
        b"/men\xc3\xbc": "/men%C3%BC",
        b"/latin-\xfc": "/latin-%FC",
        b"\\back\\slash": "/back/slash",
        b"?only=query": "/d/5?only=query",
    }
    moves = {
        f"/d/{n}": Raw(b"HTTP/1.1 307 Moved\r\nlocation:%s\r\nConnection: close\r\n\r\n" % location)
        for n, location in enumerate(locations)
    }
    site = serve({"/": links(*moves), **moves})
    crawl(site)
    assert set(site.asked) - {"/", *moves} == set(locations.values())


def test_cookies_stay_with_their_host_and_survive_a_resume(serve, any_crawl):
    other = serve({"/": links("/b"), "/b": "b"})
    site = serve({"/": redirect("/a", Set_Cookie="n=1"), "/a": links("/b"), "/b": "b"})
    any_crawl(site, other, max_pages_per_host=1)
    any_crawl(max_pages_per_host="none")
    assert site.hits("/b")[0].headers["cookie"] == "n=1"
    assert not any("cookie" in hit.headers for hit in other.log)


def test_a_seed_that_moves_to_its_www_twin_carries_on(serve, crawl):
    def answer(hit):
        if not hit.headers["host"].startswith("www."):
            return redirect(twin, 301) if hit.target == "/" else None
        pages = {"/": links("/one", "/two"), "/one": "one"}
        return pages.get(hit.target, plain("User-agent: *\nDisallow: /two"))

    site = serve({}, answer, name="a.localhost")
    twin = site.url().replace("//", "//www.")
    crawl(site)
    assert crawl.fates() == {
        site.url(): "redirect",
        twin: "stored",
        f"{twin}one": "stored",
        f"{twin}two": "refused robots_txt",
    }


def test_a_seed_that_moves_to_https_carries_on(serve, crawl, authority):
    secure = serve({"/": links("/a"), "/a": "a"}, name="a.localhost", tls=authority.context())
    site = serve({"/": redirect(secure.url(), 301)}, name="a.localhost")
    crawl(site, WEBCRAWL_CA_FILE=authority.path)
    assert crawl.fates(secure) == {"/": "stored", "/a": "stored"}


def test_a_seed_that_leaves_says_so_and_is_followed_if_allowed(serve, crawl):
    other = serve({"/profile/a": links("/profile/b"), "/profile/b": "b"})
    site = serve({"/": redirect(other.url("/profile/a"), 301)})
    done = crawl(site, status=1)
    assert f"-> {other.url('/profile/a')}: refused (seed_moved" in done.err
    assert "WEBCRAWL_FOLLOW_MOVED_SEEDS=1" in done.err
    assert other.log == []
    crawl(WEBCRAWL_FOLLOW_MOVED_SEEDS=1, WEBCRAWL_ALLOW_NETWORKS=other.address)
    assert other.asked == ["/profile/a", "/profile/b"]
