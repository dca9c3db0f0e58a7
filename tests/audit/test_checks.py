"""Each check finds its fault on a planted site, and nothing on that site's clean twin."""

import json

import pytest

from tests.audit.planted import plant
from webcrawl.results.audit import soft_404
from webcrawl.results.audit.checks import Check
from webcrawl.results.audit.page import is_hreflang, json_problem

EXPECTED = {
    "broken_link": {"/gone", "/no-such-thing", "outside/gone"},
    "redirect_loop": {"/round"},
    "malformed_link": {"http://[oops/", r"C:\logo.png", "file:///price.pdf"},
    "broken_image": {"/lost.png", "/empty.png"},
    "broken_resource": {"/lost.js", "/app.js"},
    "mixed_content": {"outside/a.png"},
    "missing_title": {"/untitled"},
    "canonical_broken": {"/canonical-broken"},
    "hreflang_bad_code": {"/code"},
    "hreflang_broken": {"/no-french"},
    "sitemap_broken": {"/lost-map.xml"},
    "sitemap_dead": {"/withdrawn"},
    "broken_og_image": {"/no.png"},
    "invalid_json_ld": {"/data"},
    "broken_fragment": {"/dead#nowhere"},
    "broken_css_url": {"/none.png"},
    "forbidden_link": {"/locked"},
    "private_link": {"private/"},
    "redirect_chain": {"/first"},
    "link_to_redirect": {"/second"},
    "orphan": {"/orphan"},
    "canonical_conflict": {"/canonical-conflict"},
    "canonical_chained": {"/canonical-chained"},
    "canonical_noindex": {"/canonical-noindex"},
    "canonical_other_site": {"/canonical-abroad"},
    "hreflang_no_return": {"/en"},
    "sitemap_other_site": {"private/built-wrong"},
    "sitemap_redirect": {"/second"},
    "sitemap_noindex": {"/noindex"},
    "sitemap_not_canonical": {"/canonical-elsewhere"},
    "duplicate_content": {"/dead-copy"},
    "repeated_title": {"/same-1"},
    "long_title": {"/wordy"},
    "missing_description": {"/undescribed"},
    "repeated_description": {"/same-1"},
    "long_description": {"/wordy"},
    "missing_h1": {"/headless"},
    "several_h1": {"/two-headed"},
    "missing_alt": {"/a.png"},
    "heavy_page": {"/heavy"},
    "could_not_check": {"outside/firewall", "outside/members"},
    "heavy_image": {"/large.png"},
    "deep_page": {"/deep/5"},
    "canonical_elsewhere": {"/canonical-elsewhere"},
    "noindex": {"/noindex"},
    "temporary_redirect": {"/for-now"},
    "outside_redirect": {"outside/moved"},
    "meta_refresh": {"/forward"},
    "insecure_link": {"insecure/"},
    "vague_link_text": {"/dead"},
    "missing_language": {"/bare"},
    "missing_viewport": {"/bare"},
}


@pytest.fixture
def audited(serve, crawl, authority):
    """Return the rows of a site's audit, and the URLs by check, written without their origins."""

    def audit(*, is_clean):
        site = serve(address="127.0.0.1", tls=authority.context())
        outside, private = serve(), serve()
        insecure = serve({"/": "Hello"}, address=site.address)
        plant(site, insecure, outside, private, is_clean=is_clean)
        settings = {"WEBCRAWL_CA_FILE": authority.path, "WEBCRAWL_ALLOW_NETWORKS": outside.address}
        crawl(site, audit=True, own=site.host, **settings)
        asked = len(site.log) + len(outside.log)
        rows = json.loads(crawl.webcrawl("audit", "--format=json").out)
        assert (len(site.log) + len(outside.log), private.log) == (asked, [])
        names = {site.url(""): "", outside.url(""): "outside", private.url(""): "private"}
        names[insecure.url("")] = "insecure"
        found = {}
        for row in rows:
            origin = next((one for one in names if row["url"].startswith(f"{one}/")), "")
            short = names.get(origin, "") + row["url"].removeprefix(origin)
            found.setdefault(row["check"], set()).add(short)
        return site, rows, found

    return audit


def test_each_planted_fault_is_found_once(audited):
    site, rows, found = audited(is_clean=False)
    assert "/slow" in found.pop("slow_page")  # A busy machine may make others slow too.
    assert found == EXPECTED
    assert {*Check} - {*EXPECTED} == {"slow_page", "incomplete_crawl", "not_checked"}
    assert [row["check"] for row in rows] == sorted(
        (row["check"] for row in rows), key=list(Check).index
    )
    [gone] = (row for row in rows if row["url"] == site.url("/gone"))
    assert (gone["severity"], gone["detail"]) == ("error", "It answers 404.")
    sources = [site.url("/dead"), site.url("/dead-copy")]
    assert gone["pages"] == [{"url": url, "text": "the tide table"} for url in sources]


def test_the_clean_twin_raises_nothing(audited, crawl):
    assert audited(is_clean=True)[2].keys() <= {"slow_page"}
    assert "0 errors, 0 warnings" in crawl.webcrawl("audit", "--fail-on=warning").err


def test_the_worst_checks_stand_first():
    severities = [check.severity for check in Check]
    assert severities == sorted(severities, key=["error", "warning", "notice"].index)


@pytest.mark.parametrize(
    ("title", "text", "is_missing"),
    [
        ("404", "", True),
        ("Error 404: Page not found", "Go home", True),
        ("Shop | Product not found", "", True),
        ("Shop", "Oops! That page can\u2019t be found.\nMaybe try a search?", True),
        ("Shop", "Sorry, /item/7 could not be found.", True),
        ("Shop", "The page you are looking for doesn't exist.", True),
        ("wiki:tides [Wiki]", "This topic does not exist yet\nYou have followed a link.", True),
        ("Seite nicht gefunden - Laden", "", True),
        ("404 Not Found - HTTP", "The server cannot find the resource. " * 30, False),
        ("Module not found after the upgrade", "Has anyone seen this?", False),
        ("Search", "No results were found for tea.", False),
        ("Lost", "The diver was not found for three days.", False),
        ("os.remove", "If the file does not exist, an error is raised.", False),
        ("open()", "Errors\nThe file does not exist.", False),
        ("File not found - Troubleshooting", "Check the path.", False),
        ("Mug", "This product is no longer available in red. Buy it in blue.", False),
        ("Room 404", "It is on the fourth floor.", False),
    ],
)
def test_soft_404s_and_honest_pages_like_them(title, text, is_missing):
    assert soft_404.says_it_is_missing(title, text) is is_missing


def test_language_codes():
    good = ["en", "de-CH", "EN-gb", "zh-Hant", "zh-Hans-CN", "x-default"]
    bad = ["", "en_US", "en-UK", "jp", "eng", "english", "us", "de-de-de", "es-419"]
    assert [code for code in good + bad if is_hreflang(code)] == good


def test_structured_data():
    good = ["", '{"a": "two\nlines"}', '//<![CDATA[\n{"a": 1}\n//]]>', "<!-- [1] -->", "[" * 10**5]
    assert [json_problem(script) for script in good] == [None] * len(good)
    one, other = (json_problem(f'{{"name": "{name}", "price": 1 "x": 2}}') for name in ("a", "bc"))
    assert one == other == "Expecting ',' delimiter, after the property \"price\"."
