"""The benchmarks still import, and the comparison of exports excuses only the order of arrival."""

import pkgutil
from importlib import import_module

import pytest

import benchmarks
from benchmarks.exports import Export, differences
from tests.support.site import article, redirect

# This one runs in an environment of its own, which has Crawlee.
OF_PEERS = {"with_crawlee", "with_crawlberg"}  # These run in environments of their own.
MODULES = {module.name for module in pkgutil.iter_modules(benchmarks.__path__)} - OF_PEERS
LINKS = ["sa", "sb", "ac", "bc", "sc"]  # Each is a page, and a page that it links to.


def url(name):
    return name and f"http://h/{name}"


def export(**changes):
    """Return an export of the pages s, a, b and c. A change of None leaves a page out."""
    usual = {"outcome": "stored", "reason": None, "duplicate_of": None, "text": "words"}
    rows = {
        name: usual | {"url": url(name), "depth": 1, "parent": url("s"), "fetched_at": "noon"}
        for name in "sabc"
    }
    rows["s"] |= {"depth": 0, "parent": None}
    kept = [row | changes.get(n, {}) for n, row in rows.items() if changes.get(n, {}) is not None]
    return Export(kept, [(url(source), url(target)) for source, target in LINKS])


def copy_of(name, reason="near_duplicate"):
    return {"outcome": "duplicate", "duplicate_of": url(name), "reason": reason}


@pytest.mark.parametrize("name", sorted(MODULES))
def test_a_benchmark_imports(name):
    import_module(f"benchmarks.{name}")


@pytest.mark.parametrize(
    ("ours", "theirs", "excuses"),
    [
        ({}, {}, set()),
        ({"a": {"fetched_at": "dusk"}}, {}, {"time"}),
        ({"a": {"url": url("a?utm_source=x")}}, {}, {"spelling"}),
        ({"c": {"parent": url("a"), "depth": 2}}, {}, {"parent", "depth"}),
        ({"a": copy_of("b")}, {"b": copy_of("a")}, {"original"}),
        ({"b": copy_of("a")}, {"b": copy_of("c")}, {"overlap"}),
        ({"a": copy_of("b"), "c": copy_of("b")}, {"b": copy_of("a")}, {"overlap"}),
        ({"a": None}, {}, {None}),
        ({"a": {"fetched_at": None}}, {}, {None}),
        ({"a": {"text": "other words"}}, {}, {None}),
        ({"a": {"author": None}}, {}, {None}),
        ({"a": {"parent": url("b"), "depth": 2}}, {}, {None, "depth"}),
        ({"c": {"parent": url("a")}}, {"c": {"depth": 2}}, {"parent", None}),
        ({"a": {"outcome": "noindex"}}, {}, {None}),
        ({"a": copy_of("b")}, {}, {None}),
        ({"a": copy_of("b")}, {"a": copy_of("b", "exact_copy")}, {None}),
    ],
)
def test_only_the_order_of_arrival_excuses_a_difference(ours, theirs, excuses):
    for one, other in ((ours, theirs), (theirs, ours)):
        assert {found.excuse for found in differences(export(**one), export(**other))} == excuses


def test_two_crawls_that_find_a_page_by_different_parents_agree(new_crawl, serve):
    site = serve({"/b": redirect("/c"), "/a": article("copy", "/c")})
    site.pages["/c"] = site.pages["/a"]
    exports = []
    for order in (("/a", "/b"), ("/b", "/a")):
        crawl = new_crawl(CONCURRENT_REQUESTS=1)
        for seed in order:
            crawl(site.url(seed))
        crawl.webcrawl("export", "--all", "-o", path := crawl.directory / "export.jsonl")
        exports.append(Export.load(path, crawl.path))

    assert {one.excuse for one in differences(*exports)} == {"time", "parent", "depth"}
