"""A crawl names what may have cost it pages, and each remedy works when it is pasted."""

import json

import pytest

from tests.support.site import Reply, article, links, prose
from tests.support.spells import CHALLENGE

QUICK = {"WEBCRAWL_BACK_OFF": 0.002}


def site_with(serve, wrong, count):
    """Serve a site whose `count` pages answer wrongly, and each hide another page."""
    targets = [f"/p{n}" for n in range(count)]
    pages = {"/": article("home", "/fine", *targets), "/fine": article("fine")}
    site = serve(pages | dict.fromkeys(targets, wrong))
    mended = {target: article(target, f"{target}/more") for target in targets}
    return site, mended | {f"{target}/more": article(f"{target}/more") for target in targets}


def stored(crawl, site):
    return {target for target, row in crawl.rows(site).items() if row["outcome"] == "stored"}


def test_a_healthy_site_with_a_few_dead_links_has_no_warning(serve, crawl):
    site, _ = site_with(serve, Reply("Not found", 404), 4)
    assert "finished and complete" in crawl(site, strict=1).err
    assert crawl.warnings() == {}


@pytest.mark.parametrize(
    ("name", "wrong", "count"),
    [
        ("failures", Reply("Oops", 500), 1),
        ("forbidden", Reply("No", 403), 3),
        ("bot_challenge", Reply(CHALLENGE, 403), 1),
        ("bot_challenge", Reply(CHALLENGE), 2),
        ("dead_links", Reply("Not found", 404), 12),
    ],
)
def test_wrong_answers_are_named_and_mended(serve, crawl, name, wrong, count):
    site, mended = site_with(serve, wrong, count)
    ended = crawl(site, **QUICK)
    assert "may lack pages" in ended.err
    ((found, warning),) = crawl.warnings().items()
    assert (found, warning["count"]) == (name, count)
    assert warning["example"].startswith(site.url("/p"))
    assert f"Warning, {name}" in ended.err
    site.pages |= mended
    assert "finished and complete" in crawl.paste(warning["remedy"]).err
    assert stored(crawl, site) == {"/", "/fine", *mended}


def test_strict_exits_with_3_until_the_cause_is_mended(serve, any_crawl):
    site, mended = site_with(serve, Reply("Oops", 500), 1)
    any_crawl(site, strict=1, status=3, **QUICK)
    site.pages |= mended
    any_crawl(status=3)
    assert "Queued 1 URL" in any_crawl.webcrawl("retry").out
    assert json.loads(any_crawl.webcrawl("status", "--format", "json").out)["queued"] == 1
    any_crawl()
    assert stored(any_crawl, site) == {"/", "/fine", *mended}
    assert len(site.hits("/fine")) == 1


def test_retry_selects_by_reason_status_and_pattern(serve, crawl):
    wrong = {"/a": Reply("", 500), "/b": Reply("", 404), "/c": Reply("", 404), "/d": Reply("", 410)}
    site = serve({"/": article("home", *wrong)} | wrong)
    crawl(site, RETRY_TIMES=0)
    for words, expected in [
        (["--status", "5xx"], ["/a"]),
        (["--status", "404", "--match", "/c$"], ["/c"]),
        (["--reason", "dead_links"], ["/b", "/c", "/d"]),
        (["--reason", "timeout"], []),
    ]:
        site.log.clear()
        crawl.webcrawl("retry", *words)
        crawl()
        assert sorted(set(site.asked) - {"/"}) == expected
    assert "timeout" in crawl.webcrawl("retry", "--reason", "timeot", status=2).err
    assert "no HTTP status" in crawl.webcrawl("retry", "--status", "40", status=2).err


def test_a_failed_revisit_is_named_and_mended(serve, crawl):
    site = serve({"/": article("home", "/a"), "/a": article("a"), "/new": article("new")})
    crawl(site, **QUICK)
    site.pages["/a"] = Reply("Oops", 500)
    crawl(refresh="all")
    site.pages["/a"] = article("a", "/new")
    assert "finished and complete" in crawl.paste(crawl.warnings()["failures"]["remedy"]).err
    assert stored(crawl, site) == {"/", "/a", "/new"}


def test_a_cut_body_is_fetched_whole_by_its_remedy(serve, crawl):
    long = Reply(f"<p>{prose(1, 2000)}</p>{links('/end')}", headers={"ETag": '"1"'})
    site = serve({"/": article("home", "/long"), "/long": long, "/end": article("end")})
    crawl(site, DOWNLOAD_MAXSIZE=5000)
    assert "finished and complete" in crawl.paste(crawl.warnings()["cut_bodies"]["remedy"]).err
    assert stored(crawl, site) == {"/", "/long", "/end"}


def test_an_empty_shell_is_rendered_by_its_remedy(serve, crawl):
    script = f"<script>app.innerHTML = {json.dumps(article('built', '/next'))}</script>"
    site = serve({"/": f'<div id="app"></div>{script}', "/next": article("next")})
    crawl(site, WEBCRAWL_BROWSER_SANDBOX=0)
    crawl.paste(crawl.warnings()["empty_shells"]["remedy"])
    assert stored(crawl, site) == {"/", "/next"}
    assert crawl.warnings() == {}


@pytest.mark.parametrize("budget", ["max_pages", "max_pages_per_host", "WEBCRAWL_HOSTS"])
def test_a_spent_budget_is_lifted_by_its_remedy(serve, any_crawl, budget):
    site, mended = site_with(serve, None, 3)
    site.pages |= mended
    any_crawl(site, **{budget: {site.host: {"max_pages": 2}} if budget.isupper() else 2})
    warning = any_crawl.warnings()["spent_budget"]
    assert warning["example"].startswith(site.url())
    any_crawl.paste(warning["remedy"])
    assert stored(any_crawl, site) == {"/", "/fine", *mended}


def test_a_block_is_lifted_by_its_remedy(serve, crawl):
    site = serve({"/": article("home", "/-a"), "/-a": article("a")})
    crawl(site, max_pages=1)
    crawl.webcrawl("block", "--pattern", "--", "-a$")
    crawl(max_pages="none")
    crawl.paste(crawl.warnings()["blocked"]["remedy"])
    assert stored(crawl, site) == {"/", "/-a"}


def test_a_failing_host_is_named(serve, crawl):
    site, mended = site_with(serve, Reply("Busy", 503), 3)
    crawl(site, WEBCRAWL_PATIENCE=0, **QUICK)
    warning = crawl.warnings()["host_failing"]
    site.pages |= mended
    crawl.paste(warning["remedy"])
    assert stored(crawl, site) == {"/", "/fine", *mended}


def test_a_robots_txt_that_forbids_most_of_a_site_is_named(serve, crawl):
    site, mended = site_with(serve, None, 12)
    site.pages |= mended | {"/robots.txt": Reply("User-agent: *\nDisallow: /p", type="text/plain")}
    crawl(site)
    crawl.paste(crawl.warnings()["robots_txt"]["remedy"])
    assert stored(crawl, site) == {"/", "/fine", *mended}


def test_a_chain_that_a_trap_rule_ends_is_named(serve, crawl):
    days = {
        f"/{2000 + n}-01-01": f"<p>{prose(0)}</p>" + links(f"/{2001 + n}-01-01") for n in range(70)
    }
    site = serve({"/": links("/2000-01-01"), **days})
    crawl(site)
    crawl.paste(crawl.warnings()["many_refused"]["remedy"])
    assert set(site.asked) >= days.keys()


def test_rules_that_merge_and_refuse_much_of_a_host_are_named(serve, crawl):
    targets = [f"/item/{n}" for n in range(200)]
    site = serve({"/": article("home", *targets)} | dict.fromkeys(targets, article("same")))
    crawl(site)
    crawl.paste(crawl.warnings()["many_refused"]["remedy"])
    assert set(site.asked) == {"/", *targets}
    crawl.paste(crawl.warnings()["many_merged"]["remedy"])
    assert len((crawl.directory / "all.jsonl").read_text().splitlines()) == 201
