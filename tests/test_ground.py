"""The quick part of the proving ground: real DokuWiki and cgit, each in a network namespace."""

import json
import os
import subprocess
import sys

import pytest

from benchmarks.ground import namespace
from benchmarks.ground.apps import APPLICATIONS
from benchmarks.ground.pages import PAGES
from benchmarks.ground.processes import ORIGIN
from benchmarks.ground.result import copies_in, found_in
from tests.support.crawling import ROOT
from tests.support.servers import installed


@pytest.fixture
def ground(tmp_path, tmp_path_factory):
    """Runs the proving ground's command, with a cache folder that lasts for this test run."""

    def run(name, *arguments):
        installed("unshare")
        installed("ip", "/sbin/ip")
        if missing := APPLICATIONS[name].missing():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{missing[0]} is not installed")
        if reason := namespace.obstacle():
            pytest.skip(reason)
        command = [sys.executable, "-m", "benchmarks.ground", "--keep", tmp_path, *arguments]
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path_factory.getbasetemp() / "cache")}
        return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("name", "scenario", "pages"),
    [
        ("dokuwiki", "default", 40),
        ("dokuwiki", "admin", 40),
        ("dokuwiki", "session-form", 40),
        ("dokuwiki", "session-cookies", 15),
        ("cgit", "default", 40),
    ],
)
def test_a_crawl_meets_every_requirement(ground, tmp_path, name, scenario, pages):
    done = ground(name, name, "--scenario", scenario)

    assert done.stderr == ""
    result = json.loads((tmp_path / f"{name}-{scenario}/result.json").read_text())
    assert result["missed"] == {}
    assert (result["pages"], result["once"], done.returncode) == (pages, pages, 0)


def test_a_lock_a_logout_and_a_spent_budget_are_noticed(ground):
    seeds = [f"{ORIGIN}/doku.php?{query}" for query in ("id=crafts:delete&do=edit", "do=logout")]
    done = ground("dokuwiki", "dokuwiki", "--scenario", "admin", "--", *seeds, "--max-pages", "3")

    assert "end, locks, session |" in done.stdout
    assert done.returncode == 1


def test_a_command_beside_an_application_has_loopback_alone_and_is_logged(ground):
    script = """if True:
        import os, pathlib, urllib.request
        urllib.request.urlopen(os.environ["GROUND_URL"])
        print(pathlib.Path(os.environ["GROUND_LOG"]).read_text(), end="")
        print(pathlib.Path("/proc/net/route").read_text().splitlines()[1:])
        raise SystemExit(7)
    """
    done = ground("cgit", "--serve", "cgit", "--", sys.executable, "-c", script)

    assert (done.stdout, done.returncode) == ("GET /cgit/ 200\n[]\n", 7)


def test_the_known_pages_are_long_and_distinct():
    assert len({page.marker for page in PAGES}) == len({page.slug for page in PAGES}) == 40
    for page in PAGES:
        assert len(page.first_text.split()) >= 100
        assert [other for other in PAGES if other.is_mostly_in(page.first_text)] == [page]


def test_an_old_revision_is_a_copy_but_a_listing_or_an_excerpt_is_not(tmp_path):
    app, (one, two, *_) = APPLICATIONS["dokuwiki"](tmp_path), PAGES
    export = {
        app.path_of(one): one.text,
        app.path_of(two): "Please log in.",
        "/old": one.first_text,
        "/listing": one.text + two.text,
        "/excerpt": one.paragraphs[1],
    }

    assert found_in(export, app) == [one]
    assert copies_in(export, app) == {"/old": one}
