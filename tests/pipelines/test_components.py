"""Disabling a pipeline, putting a subclass in its place, and adding one that returns copies."""

import json

import pytest

from tests.support import project
from tests.support.crawling import TIMEOUT
from tests.support.project import beside, instead, without
from tests.support.site import article, links, prose
from webcrawl.pipelines.duplicates import DuplicatesPipeline
from webcrawl.pipelines.storage import StoragePipeline


def site_with_copies(serve, *targets):
    pages = dict.fromkeys(targets, article("story"))
    return serve({"/": "<title>home</title>" + links(*targets), **pages})


@pytest.mark.parametrize("copier", project.COPIERS)
def test_a_copy_of_a_page_is_checked_for_duplicates_and_stored_with_its_edit(serve, crawl, copier):
    site = site_with_copies(serve, "/a", "/b")

    crawl(site, host_concurrency=1, COPIER=copier, ITEM_PIPELINES=beside(project.EditsACopy, 100))

    rows = crawl.rows(site)
    assert {target: (row["title"], row["duplicate_of"]) for target, row in rows.items()} == {
        "/": ("HOME", None),
        "/a": ("STORY", None),
        "/b": ("STORY", site.url("/a")),
    }
    assert crawl.response(site.url("/a")).body == article("story").encode()


def test_without_the_duplicates_pipeline_every_copy_is_stored(serve, crawl):
    site = site_with_copies(serve, "/a", "/b")

    crawl(site, ITEM_PIPELINES=without(DuplicatesPipeline))

    assert crawl.fates(site) == {"/": "stored", "/a": "stored", "/b": "stored"}


def test_a_subclass_of_the_duplicates_pipeline_chooses_what_is_checked(serve, crawl):
    site = site_with_copies(serve, "/a", "/b", "/print")

    crawl(site, host_concurrency=1, ITEM_PIPELINES=instead(project.DuplicatesExceptPrintViews, 200))

    fates = crawl.fates(site)
    assert (fates["/b"], fates["/print"]) == ("duplicate exact_copy", "stored")


def test_without_the_storage_pipeline_pages_reach_the_feed_alone(serve, crawl):
    site, feed = site_with_copies(serve, "/a"), crawl.directory / "pages.jsonl"

    crawl(site, ITEM_PIPELINES=without(StoragePipeline), FEEDS={str(feed): {"format": "jsonl"}})

    assert [json.loads(line)["title"] for line in feed.read_text().splitlines()] == [
        "home",
        "story",
    ]
    assert crawl.fates(site) == {"/": "refused not_stored", "/a": "refused not_stored"}
    assert not crawl.holds(prose("story")[:60])
    assert "Sound" in crawl.webcrawl("verify").out


def test_a_resume_with_the_storage_pipeline_fetches_what_was_not_stored(serve, crawl):
    site = site_with_copies(serve, "/a")
    crawl(site, ITEM_PIPELINES=without(StoragePipeline))

    crawl()

    assert crawl.fates(site) == {"/": "stored", "/a": "stored"}
    assert "Sound" in crawl.webcrawl("verify").out


@pytest.mark.parametrize("storage", ["StorageExceptDrafts", "StorageSlowToPassDraftsOver"])
def test_a_page_is_no_duplicate_of_one_that_a_subclass_did_not_store(serve, crawl, storage):
    site = site_with_copies(serve, "/draft", "/published")

    crawl(site, host_concurrency=1, ITEM_PIPELINES=instead(getattr(project, storage), 201))

    assert crawl.fates(site) == {
        "/": "stored",
        "/draft": "refused not_stored",
        "/published": "stored",
    }
    assert crawl.response(site.url("/published")).body == article("story").encode()
    assert "Sound" in crawl.webcrawl("verify").out


def test_an_edit_of_the_wrong_type_is_named_and_the_page_is_stored_without_it(serve, crawl):
    site = site_with_copies(serve)

    process = crawl.start(site, ITEM_PIPELINES=beside(project.TitleAsAList, 100))

    assert process.popen.wait(TIMEOUT) == 0
    assert f"{site.url()} is stored unedited: its title is no string" in process.err
    assert crawl.rows(site)["/"]["title"] == "home"


def test_a_fault_while_a_lease_is_ended_stops_the_crawl_and_loses_nothing(serve, crawl):
    site = site_with_copies(serve, "/a")

    process = crawl.start(site, ITEM_PIPELINES=beside(project.BreaksTheEndOfALease, 100))

    assert process.popen.wait(TIMEOUT) != 0
    crawl()
    assert crawl.fates(site) == {"/": "stored", "/a": "stored"}
