"""These tests search a job. Most of them share one crawl, and search it in this process."""

import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.crawling import Crawl
from tests.support.site import Reply, Site, article, links, plain, prose, redirect
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Job
from webcrawl.results.search.index import Index
from webcrawl.results.search.results import search
from webcrawl.results.search.spelling import suggestion

pytestmark = pytest.mark.xdist_group("search")


def page(title, text, seed):
    return (
        f'<html lang="en"><title>{title}</title><p>{prose(seed, 40)} {text} {prose(-seed, 40)}</p>'
    )


def opened(crawl, progress=lambda *_: None):
    return Index.up_to_date(job := Job(crawl.path), Catalogue(job.catalogue_path), progress)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    pages = {
        "/title": page("Lighthouses", "", 1),
        "/body": page("Coast", "a lighthouse stands by the café, in C++", 2),
        "/copy": page("Coast", "a lighthouse stands by the café, in C++", 2),
        "/phrase": page("One", "green harbour", 3),
        "/apart": page("Two", "harbour so green", 4),
        "/lone": page("Kelp", "seaweed", 5),
        "/popular": page("Kelp", "seaweed", 6),
        "/hidden": '<meta name="robots" content="noindex">' + page("Mermaid", "", 7),
        "/notes": plain("harbour notes 港の灯台は白い"),
        "/git": page("Git", "git commit --amend, or -m", 9),
        "/law": page("Law", "they named it, and will amend it and commit to it in a git", 13),
        "/docs/tide": page(
            "Tide", f"spring, and tide, and spring {prose(0, 90)} a spring tide", 10
        ),
        "/docs-old/tide": page("Old", "neap tide", 11),
        "/near": f"<title>Long</title><p>{prose(12, 400)}",
        "/near-too": f"<title>Long</title><p>{prose(12, 400)}<p>albatross",
        "/odd": page("\u202eodd", "\u202e <b>weird</b>", 8),
        **{f"/fan{n}": article(f"fan {n}") + '<a href="/popular"></a>' for n in range(8)},
    }
    anchors = {"/moved": "beacon", "/copy": "twin", "/closed": "treasure map", "/hidden": "mermaid"}
    anchors["/dead"] = "shipwreck"
    home = "".join(f'<a href="{target}"></a>' for target in pages)
    home += f"<nav>{''.join(f'<a href={t}>{text}</a>' for t, text in anchors.items())}</nav>"
    site = Site({"/": home, **pages, "/moved": redirect("/title", 301)})
    site.pages["/robots.txt"] = plain("User-agent: *\nDisallow: /closed")
    (crawl := Crawl(tmp_path_factory.mktemp("search")))(site, WEBCRAWL_READERS=1)
    site.stop()
    return crawl, site, opened(crawl)


def found(index, query):
    return [f"/{row['url'].rpartition('/')[2]}" for row in search(index, query).rows]


def test_queries(job):
    _, site, index = job
    expected = {
        "lighthouse": ["/title", "/body"],
        "LIGHTHOUSES standing cafe": ["/body"],
        '"green harbour"': ["/phrase"],
        "green harbour": ["/phrase", "/apart"],
        "harbour -green": ["/notes"],
        "harbour type:txt": ["/notes"],
        "type:text/plain": ["/notes"],
        f"harbour -type:html site:{site.host}": ["/notes"],
        "harbour site:example.org": [],
        "灯台": ["/notes"],
        "c++": ["/body"],
        "seaweed": ["/popular", "/lone"],
        "beacon": ["/title"],
        "twin": ["/body"],
        "treasure": ["/closed"],
        "mermaid": [],
        "shipwreck": [],
        "git commit --amend": ["/git"],
        "commit -m": ["/git"],
        "commit -amend": [],
        "commit -or": ["/law"],
        "--amend OR mermaid": ["/git"],
        "--named": ["/law"],
        "harbour mermaid OR notes": ["/notes"],
        f"neap site:{site.host}/docs": [],
        f"spring site:{site.url('/docs/')}": ["/tide"],
        f"neap site:{site.host}/docs*": ["/tide"],
        f"spring -site:{site.host}/docs": [],
        "albatross": ["/near-too"],
        f"albatross {prose(12, 1)}": ["/near-too"],
        f"long {prose(12, 1)}": ["/near"],
    }
    assert {query: found(index, query) for query in expected} == expected

    [row], [unfetched] = (search(index, query).rows for query in ("cafe stand", "map"))
    assert [row["snippet"][start:end] for start, end in row["highlights"]] == ["stands", "café"]
    assert (row["duplicates"], row["fetched"], unfetched["fetched"]) == (1, True, False)


def test_a_snippet_shows_the_phrase_or_the_duplicates_own_word(job):
    for query in ('"spring tide"', "albatross"):
        [row] = search(job[2], query).rows
        assert query.strip('"') in row["snippet"]


def test_a_misspelling_gets_a_suggestion(job):
    expected = {
        "ligthhouse": "lighthouse",
        'green "harbuor" -xyzzy': 'green "harbour" -xyzzy',
        "seawed site:example.org": "seaweed site:example.org",
        "lihgthuose": "lighthouse",
        "lighthouses": None,
        "zzzzzz": None,
    }
    assert {query: suggestion(job[2], query) for query in expected} == expected
    assert "Did you mean: git --amend" in job[0].webcrawl("search", "git", "--ammend").err
    assert "--format" in job[0].webcrawl("search", "git", "--formt=json", status=2).err


def test_the_old_index_answers_while_a_new_one_is_built(serve, crawl):
    crawl(serve({"/": page("Page", "lighthouse", 1)}))
    opened(crawl).close()
    [old] = crawl.path.glob("search/*/")
    old.rename(old.with_name("of another release"))
    answers = []

    def meanwhile(doing, done, total):
        if doing == "indexing":
            answers.append(crawl.webcrawl("search", "lighthouse"))

    assert found(opened(crawl, meanwhile), "lighthouse") == ["/"]
    assert "**lighthouse**" in answers[0].out
    assert "older index" in answers[0].err
    assert len(list(crawl.path.glob("search/*/"))) == 1


def test_any_text_is_a_query(job):
    @given(st.text(st.characters() | st.sampled_from([*'"-:*()[]\\^~ ', "\ud800"])), st.booleans())
    def ask(text, as_filter):
        assert search(job[2], f"site:a/{text} site:{text}" if as_filter else text).total >= 0
        suggestion(job[2], text)

    ask()
    assert found(job[2], "title:[a TO z] AND (lighthouse" + " x" * 5000) == []


def test_the_command_marks_words_and_keeps_text_as_text(job):
    assert "(not fetched)" in job[0].webcrawl("search", "treasure", "-pirates").out
    out = job[0].webcrawl("search", "weird").out
    assert "\\u202e **weird**" in out
    assert "\u202e" not in out


def test_the_index_catches_up_with_only_what_changed(serve, crawl):
    pages = {f"/{n}": page("Page", f"word{n}", n + 1) for n in range(40)}
    site = serve({"/": links(*pages, "/copy"), **pages, "/copy": pages["/1"]})
    crawl(site, WEBCRAWL_READERS=1)
    assert len(json.loads(crawl.webcrawl("search", "word1", "--format=json").out)) == 1
    site.pages |= {"/0": page("Page", "edited", 1), "/1": Reply(status=410)}
    site.pages["/2"] = '<meta name="robots" content="noindex">' + pages["/2"]
    crawl(refresh="all")
    work = {}

    index = opened(crawl, lambda doing, done, total: work.update({doing: total}))

    assert work["indexing"] <= 6
    answers = [found(index, query) for query in ("word0", "edited", "word1", "word2", "word3")]
    assert answers == [[], ["/0"], ["/copy"], [], ["/3"]]
    with closing(index.state):
        next(crawl.path.glob("search/*/pages/meta.json")).write_text("damaged")
    assert found(opened(crawl), "edited") == ["/0"]
