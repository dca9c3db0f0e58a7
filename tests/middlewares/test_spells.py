"""A host that answers wrongly for a while loses no page, and a forbidden section ends quickly."""

import pytest

from tests.support.crawling import TIMEOUT
from tests.support.site import Reply, article, redirect
from tests.support.spells import MAINTENANCE, WRONG_ANSWERS, Moody, tree

QUICK = {"WEBCRAWL_BACK_OFF": 0.002}


def texts(crawl, site):
    rows = crawl.rows(site).items()
    return {target: row["title"] for target, row in rows if row["outcome"] == "stored"}


def titles(pages):
    return {target: html.split("</title>")[0][7:] for target, html in pages.items()}


@pytest.mark.parametrize("kind", ["403", "500", "maintenance"])
def test_a_tree_of_301_pages_is_whole_after_a_spell(serve, any_crawl, kind):
    moody = Moody(tree(20, 14))
    moody.spoil(WRONG_ANSWERS[kind], after=3, answers=12)
    site = serve(otherwise=moody)
    ended = any_crawl(site, **QUICK)
    assert texts(any_crawl, site) == titles(moody.pages)
    assert "finished and complete" in ended.err + ended.out
    assert moody.count < 301 + 30


@pytest.mark.parametrize("kind", ["404", "502", "wordless", "redirect", "challenge"])
def test_a_spell_heals_whatever_its_answers_are(serve, crawl, kind):
    moody = Moody(tree(10, 2))
    moody.spoil(WRONG_ANSWERS[kind], after=3, answers=12)
    site = serve(otherwise=moody)
    crawl(site, **QUICK)
    found = texts(crawl, site)
    found.pop("/closed", None)
    assert found == titles(moody.pages)


@pytest.mark.parametrize("kind", ["404", "wordless"])
def test_a_spell_that_ends_just_before_its_control_heals_too(serve, crawl, kind):
    def answer(hit):
        is_over = len(site.hits("/")) > 1
        return moody.pages.get(hit.target) if is_over else moody(hit)

    moody = Moody(tree(30, 1))
    moody.spoil(WRONG_ANSWERS[kind], after=3)
    site = serve(otherwise=answer)
    crawl(site, **QUICK)
    assert texts(crawl, site) == titles(moody.pages)


@pytest.mark.parametrize("kind", ["403", "500", "maintenance"])
def test_a_chain_outlasts_a_spell(serve, crawl, kind):
    moody = Moody({f"/{n or ''}": article(f"p{n}", f"/{min(n + 1, 9)}") for n in range(10)})
    moody.spoil(WRONG_ANSWERS[kind], after=4, answers=8)
    site = serve(otherwise=moody)
    crawl(site, **QUICK)
    assert texts(crawl, site) == titles(moody.pages)


@pytest.mark.parametrize("kind", ["403", "404", "maintenance", "wordless", "redirect"])
def test_a_refresh_during_a_spell_keeps_the_good_versions(serve, crawl, kind):
    moody = Moody(tree(10, 9))
    site = serve(otherwise=moody)
    crawl(site, **QUICK)
    moody.spoil(WRONG_ANSWERS[kind], after=0)
    before = moody.count
    # A wrong page is known only once it is parsed, and this bounds how far fetching runs ahead.
    ended = crawl(refresh="all", WEBCRAWL_PATIENCE=0.3, CONCURRENT_REQUESTS=16, status=1)
    assert titles(moody.pages).items() <= texts(crawl, site).items()
    assert "finished and complete" not in ended.err + ended.out
    assert moody.count - before < 100


def test_a_spell_that_outlasts_the_crawl_is_healed_by_a_resume(serve, any_crawl):
    moody = Moody(tree(30, 1))
    moody.spoil(WRONG_ANSWERS["wordless"], after=3)
    site = serve(otherwise=moody)
    ended = any_crawl(site, WEBCRAWL_PATIENCE=0.3, **QUICK)
    assert "incomplete" in ended.err + ended.out
    moody.spoil(None, after=0, answers=0)
    any_crawl()
    assert texts(any_crawl, site) == titles(moody.pages)


@pytest.mark.parametrize("status", [403, 404, 410])
def test_a_section_that_is_closed_ends_quickly(serve, crawl, status):
    closed = [f"/closed/{n}" for n in range(100)]
    pages = {"/": article("home", *closed, "/open"), "/open": article("open")}
    site = serve(pages, lambda hit: Reply("No", status) if hit.target in closed else None)
    crawl(site)
    assert all(crawl.fates(site)[target] == "http_error" for target in closed)
    assert len(site.asked) < 102 + 25


@pytest.mark.parametrize("kind", ["404", "wordless"])
def test_a_spell_that_leaves_nothing_queued_heals(serve, any_crawl, kind):
    moody = Moody(tree(4, 5))
    moody.spoil(WRONG_ANSWERS[kind], after=1, answers=6)
    site = serve(otherwise=moody)
    assert "finished and complete" in any_crawl(site, **QUICK).err
    assert texts(any_crawl, site) == titles(moody.pages)
    any_crawl.webcrawl("verify")


def test_a_refresh_keeps_the_good_versions_though_each_notice_differs(serve, crawl):
    moody = Moody(tree(5, 3))
    site = serve(otherwise=moody)
    crawl(site, **QUICK)
    moody.spoil(lambda hit: f"<title>Fehler</title><p>Vorgang {moody.count}</p>", after=0)
    crawl(refresh="all", WEBCRAWL_PATIENCE=0.3, status=1)
    assert texts(crawl, site) == titles(moody.pages)


@pytest.mark.parametrize("wrong", [MAINTENANCE, redirect("/")], ids=["notice", "redirect"])
def test_a_spell_that_spares_the_home_page_heals(serve, crawl, wrong):
    moody = Moody(tree(10, 4))
    moody.spoil(wrong, after=12, answers=16)
    site = serve({"/": moody.pages["/"]}, moody)
    crawl(site, **QUICK)
    assert texts(crawl, site) == titles(moody.pages)


@pytest.mark.parametrize("wall", [redirect("/login"), Reply(status=401)], ids=["form", "basic"])
def test_a_login_wall_is_not_waited_out(serve, crawl, wall):
    moody = Moody(tree(5, 3))
    site = serve({"/login": "<form>Log in <input type=password></form>"}, moody)
    crawl(site)
    moody.spoil(wall, after=0)
    crawl.start(refresh="all").popen.wait(TIMEOUT)
    assert titles(moody.pages).items() <= texts(crawl, site).items()


def test_a_section_that_held_all_the_controls_may_go(serve, crawl):
    pages = {f"/docs/{n}": article(n) for n in range(12)}
    site = serve({"/": article("home"), "/docs/": article("docs", *pages), **pages})
    crawl(site.url("/docs/"), scope="prefix", **QUICK)
    site.pages = {target: Reply("Gone", 410) for target in site.pages} | {"/": article("home")}
    crawl(refresh="all")
    assert {row["status"] for row in crawl.rows(site).values()} == {410}


def test_a_page_that_is_really_gone_goes_in_a_refresh(serve, crawl):
    site = serve(tree(2, 2))
    crawl(site)
    del site.pages["/s0/p0"]
    crawl(refresh="all")
    assert crawl.rows(site)["/s0/p0"]["status"] == 404


def test_an_article_about_maintenance_is_stored(serve, crawl):
    site = serve({"/": article("home", "/news"), "/news": MAINTENANCE})
    crawl(site)
    assert crawl.fates(site)["/news"] == "stored"
