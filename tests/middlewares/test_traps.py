"""Traps end by themselves, and honest sites that resemble them are crawled whole."""

import re
import secrets
import shlex

import pytest

from tests.support import traps
from tests.support.site import Reply, article, links, plain, prose

SAFETY = {"max_pages": 600}  # ends the test if a trap does not end


def test_urls_that_grow_are_refused_by_their_look(serve, crawl):
    def endless(hit):
        if hit.target.startswith("/ev/"):
            return article(hit.target, "more/info/")
        if hit.target.startswith("/s?"):
            return article(hit.target, f"{hit.target}&k=1")
        return links(f"/f?sid={secrets.token_hex(16)}") if hit.target[:3] == "/f?" else None

    real, long = "/docs/api/docs/intro", "/" + "x" * 3000
    start = links("/ev/", "/s?q=a", f"/f?sid={'0' * 32}", real, long, "/a/b" * 16)
    site = serve({"/": start, real: "real"}, endless)
    crawl(site, **SAFETY)
    assert len(site.asked) < 12
    assert crawl.fates(site)[real] == "stored"
    reasons = {"repeating_segments", "repeating_parameters", "url_too_long", "path_too_deep"}
    assert {row["reason"] for row in crawl.rows().values()} >= reasons


@pytest.mark.parametrize(
    ("trap", "entrance", "real"),
    [
        (traps.endless_calendar, "/events", []),
        (traps.growing_path, "/ev/", []),
        (traps.unknown_session, "/board", [f"/board/{n}" for n in range(20)]),
        (traps.faceted_listing, "/shop", traps.PRODUCTS),
    ],
    ids=["calendar", "path", "session", "facets"],
)
@pytest.mark.parametrize(
    "options", [{}, {"order": "dfs", "host_concurrency": 8}], ids=["usual", "dfs"]
)
def test_a_trap_ends_within_200_requests(serve, crawl, trap, entrance, real, options):
    site = serve({"/": links(entrance, "/about"), "/about": article("about")}, trap)
    assert "The crawl is finished" in crawl(site, **SAFETY, **options).err
    assert len(site.log) <= 200
    stored = {t.partition("?")[0] for t, fate in crawl.fates(site).items() if fate == "stored"}
    assert stored >= {"/about", *real}


@pytest.mark.parametrize(
    ("trap", "entrance", "real"),
    [
        (traps.calendar_with_extras, "/events", 1),
        (traps.relative_menu, "/ev/", 6),
        (traps.session_in_path("/board/{n};visit={visitor}"), "/board", 21),
        (traps.session_in_path("/(S({visitor}))/board/{n}"), "/board", 21),
        (traps.session_in_path("/s-{visitor}/board/{n}"), "/board", 21),
        (traps.facets_in_path, "/shop", 24),
    ],
    ids=["calendar", "menu", "path-parameter", "asp", "segment", "facets"],
)
def test_other_forms_of_those_traps_end_too(serve, crawl, trap, entrance, real):
    site = serve({"/": links(entrance)}, trap)
    assert "The crawl is finished" in crawl(site, **SAFETY).err
    assert len(site.log) <= 200
    assert list(crawl.fates().values()).count("stored") > real


def test_honest_sites_that_look_like_traps_are_crawled_whole(serve, crawl):
    intro, deep = prose("intro", 400), "/node/a/node/b/node/c/node/d"
    shelves = {
        f"/shelf/{n}?page={page}": f"<p>{intro}</p>" + links(f"/book/{n}-{page}")
        for n in range(8)
        for page in (1, 2)
    }
    threads = {f"/t/{n}{page}": article(n) for n in range(12) for page in ("", "?page=1")}
    late = {
        f"/a/{n}?lang={lang}": article(f"{n} {lang if n >= 10 else ''}")
        for n in range(40)
        for lang in ("en", "de")
    }
    questions = {
        f"/q/{n}": f"<title>Not found: {prose(n, 3)}</title>{prose(-n)}" for n in range(60)
    }
    withdrawn = {
        f"/item/{n}": article(f"item {n}") if n >= 60 else "<p>That no longer exists.</p>"
        for n in range(120)
    }
    tree = {f"/dir/{a}/": links(*(f"{b}/" for b in "pqrstuvw")) for a in "abcdefgh"}
    tree |= {f"{top}{b}/": links("sub/") for top in list(tree) for b in "pqrstuvw"}
    tree |= {f"{top}sub/": article(top) for top in list(tree) if top.count("/") == 4}
    groups = [shelves, threads | {"/t/11?page=2": article("more")}, late, questions, withdrawn]
    sites = [serve({"/": links(*pages), **pages}, lambda hit: "book") for pages in groups]
    sites += [serve({"/": links(deep, *list(tree)[:8]), deep: "deep", **tree})]
    crawl(*sites)
    wanted = [shelves, ["/t/11?page=2"], list(late)[20:], questions, list(withdrawn)[60:], tree]
    assert [set(w) - set(site.asked) for w, site in zip(wanted, sites, strict=True)] == [set()] * 6
    assert deep in sites[-1].asked


def test_an_honest_catalogue_is_crawled_whole(serve, crawl):
    site = serve({"/": links("/list?page=1")}, traps.catalogue(pages=200, per_page=10))
    crawl(site, host_concurrency=16)
    assert len(set(site.asked)) == 1 + 200 + 2000


def test_soft_404s_are_demoted_then_stopped_and_the_user_can_overrule_that(serve, any_crawl):
    def missing(hit):
        return f"<title>Shop</title><p>Sorry, {hit.target} could not be found.</p>"

    ghosts, real = [f"/item/{n}" for n in range(100)], {f"/{n}x": article(n) for n in range(5)}
    site = serve({"/": links(*ghosts, *real), "/robots.txt": plain(""), **real}, missing)
    any_crawl(site)
    assert len(site.asked) < 65
    assert site.asked.index("/4x") < 40
    story = any_crawl.webcrawl("explain", site.url(ghosts[-1])).out
    assert re.search(r"\(trap: .* \d+ pages in a row like \S+/item/# held nothing new", story)
    any_crawl.command(*shlex.split(re.search(r"to overrule +(.*)", story)[1])).wait()
    assert set(site.asked) == {"/", *ghosts, *real}


def test_a_parameter_that_matters_somewhere_is_no_alias_there(serve, crawl):
    def answer(hit):
        path, view = hit.target.partition("?")[0], traps.query(hit).get("view")
        return article(f"{path} {view}" if path.startswith("/map") else path)

    views = [f"?view={view}" for view in ("a", "b", "c")]
    posts = [f"/post/{n}{view}" for n in range(30) for view in views]
    maps = [f"/map/{n}{view}" for n in range(10) for view in views]
    site = serve({"/": links(*posts, *maps), "/robots.txt": plain("")}, answer)
    crawl(site)
    fates = crawl.fates(site)
    assert {fates[target] for target in maps} == {"stored"}
    assert sum(fates[target] == "stored" for target in posts) == 30
    assert sum(fates[target] == "refused alias" for target in posts) > 40
    story = crawl.webcrawl("explain", site.url(posts[-4])).out
    assert "the parameter view changed nothing in" in story


@pytest.mark.parametrize(
    ("mirror", "preferred", "robots"),
    [
        ("m.a.localhost", "a.localhost", ""),
        ("a.localhost", "www.a.localhost", "Host: www.a.localhost"),
    ],
    ids=["mobile", "host-directive"],
)
def test_a_mirror_yields_to_the_sites_preferred_form(serve, any_crawl, mirror, preferred, robots):
    def answer(hit):
        on_mirror = hit.headers["host"].startswith(mirror)
        if hit.target == "/":
            return links(*targets, *(["/only-here"] if on_mirror else []))
        known = hit.target in targets or (on_mirror and hit.target == "/only-here")
        is_late = on_mirror and hit.target in targets[10:]
        return Reply(article(hit.target), until=is_proven if is_late else None) if known else None

    def is_proven():
        """Return whether the first five stories have been recorded at both hosts."""
        return len(any_crawl.query("SELECT 1 FROM visits WHERE url GLOB '*/story-[0-4]'")) == 10

    targets = [f"/story-{n}" for n in range(60)]
    site = serve({"/robots.txt": plain(robots)}, answer, name=mirror)
    source = site.url("").replace(mirror, preferred)
    any_crawl(site, f"{source}/")
    fates = any_crawl.fates()
    assert {fates[source + target] for target in targets} == {"stored"}
    copies = [fates[site.url(target)] for target in targets]
    assert set(copies) == {"duplicate exact_copy", "refused mirror"}
    assert copies.count("refused mirror") > 30
    assert fates[site.url("/only-here")] == "stored"


def test_copies_of_another_hosts_pages_are_no_trap(serve, crawl):
    def chain(own):
        return serve({f"/{n or ''}": article(n, f"/{n + 1}") for n in range(50)} | {"/50": own})

    first, second = chain(article("one")), chain(article("other"))
    crawl(first)
    crawl(second)
    assert crawl.fates(second)["/50"] == "stored"
