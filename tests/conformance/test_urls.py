"""The URL cases of web-platform-tests."""

import json

import pytest

from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.resolve import resolve, try_resolve


@pytest.fixture
def cases(data):
    entries = json.loads((data / "wpt-url/urltestdata.json").read_bytes())
    return [entry for entry in entries if isinstance(entry, dict)]


def test_http_urls_resolve_to_the_standards_address_less_password_and_fragment(cases):
    ours = [case for case in cases if case.get("protocol") in ("http:", "https:")]
    assert len(ours) == 244
    for case in ours:
        query = "?" if case["href"].partition("#")[0].endswith("?") and not case["search"] else ""
        expected = f"{case['protocol']}//{case['host']}{case['pathname']}{case['search']}{query}"
        assert resolve(case["input"], case["base"]) == expected, case
        assert canonical_key(canonical_key(expected)) == canonical_key(expected)


def test_malformed_urls_and_other_schemes_lead_nowhere(cases):
    others = [case for case in cases if case.get("protocol") not in ("http:", "https:")]
    assert (len(others), sum("failure" in case for case in others)) == (644, 267)
    assert [case for case in others if try_resolve(case["input"], case["base"])] == []
