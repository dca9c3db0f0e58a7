import pytest

from webcrawl.core.outcomes import Reason
from webcrawl.documents.directives import Directives, from_headers, from_meta
from webcrawl.policy.politeness.failures import Outage, Patience, extend
from webcrawl.policy.politeness.pacing import back_off, pace, retry_after
from webcrawl.policy.politeness.robots import MAX_SIZE, parse_robots

ALL, NOINDEX, NOFOLLOW = Directives.ALL, Directives.NOINDEX, Directives.NOFOLLOW


@pytest.mark.parametrize(
    ("robots", "blocked"),
    [
        (b"", ""),
        (b"Disallow: /a", ""),
        (b"User-agent: *\nDisallow: /\nAllow: /b", "ac"),
        (b"User-agent: web\nDisallow: /\n\nUser-agent: *\nDisallow: /a", "a"),
        (b"User-agent: webcrawler\nDisallow: /", ""),
        (b"User-agent: WebCrawl/1.0\nDisallow: /b\nUser-agent: *\nDisallow: /", "b"),
        (b"User-agent: webcrawl\nDisallow:\n\nUser-agent: *\nDisallow: /", ""),
        (b"User-agent: webcrawl\nDisallow: /a\nUser-agent: WEBCRAWL\nDisallow: /c", "ac"),
        (b"User-agent: webcrawl\n\nSitemap: /s\nUser-agent: x\nDisallow: /a # why", "a"),
        (b"\xef\xbb\xbfuser-agent:*\rdisallow:/c\r", "c"),
        ("User-agent: *\nDisallow: /b".encode("utf-16"), "b"),
    ],
)
def test_which_rules_apply(robots, blocked):
    rules = parse_robots(robots).rules
    assert "".join(page for page in "abc" if not rules.allow(f"http://h/{page}")) == blocked


@pytest.mark.parametrize(
    ("lines", "delay"),
    [
        ("Crawl-delay: 2.5", 2.5),
        ("Request-rate: 1/10", 10),
        ("Request-rate: 30/1m\nCrawl-delay: 1", 2),
        ("Crawl-delay: 5\nCrawl-delay: 1", 5),
        ("Crawl-delay: -1\nCrawl-delay: nan\nRequest-rate: 0/1", 0),
        ("Disallow:\nUser-agent: other\nCrawl-delay: 9", 0),
    ],
)
def test_the_slowest_request_counts(lines, delay):
    assert parse_robots(f"User-agent: *\n{lines}".encode()).rules.delay == delay


def test_a_rule_that_the_size_limit_cuts_is_dropped_whole():
    start = b"User-agent: *\nDisallow: /\n"
    body = start + b"#" * (MAX_SIZE - len(start) - 9) + b"\nAllow: /only-this\n"
    assert not parse_robots(body).rules.allow("http://h/other")


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["all"], ALL),
        (["NONE"], NOINDEX | NOFOLLOW),
        (["nofollow", "webcrawl: noindex"], NOINDEX | NOFOLLOW),
        (["otherbot: noindex, nofollow"], ALL),
        (["otherbot: noindex, webcrawl: noarchive"], Directives.NOARCHIVE),
        (["unavailable_after: Friday, 01-Jan-99 00:00:00 GMT, nofollow"], NOFOLLOW),
        (["max-image-preview: none, max-snippet:0, noindex"], NOINDEX),
        (["noindex, all, index"], NOINDEX),
    ],
)
def test_x_robots_tag(headers, expected):
    assert from_headers(headers) == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("ROBOTS", "NOINDEX NOFOLLOW", NOINDEX | NOFOLLOW),
        ("webcrawl", "index;nofollow", NOFOLLOW),
        ("otherbot", "none", ALL),
        ("robots", "max-image-preview:none", ALL),
        ("description", "noindex", ALL),
    ],
)
def test_robots_meta(name, content, expected):
    assert from_meta(name, content) == expected


@pytest.mark.parametrize(
    ("delay", "response_time", "crawl_delay", "expected"),
    [(1, 0.1, 0, 1), (1, 2, 0, 10), (1, 60, 0, 30), (1, 0, 0.1, 1), (0, 9, 0, 0), (0, 9, 2.5, 2.5)],
)
def test_pace(delay, response_time, crawl_delay, expected):
    assert pace(delay, response_time, crawl_delay) == expected


@pytest.mark.parametrize(
    ("value", "date", "expected"),
    [
        ("120", None, 120),
        ("Thu, 01 Jan 1970 00:02:00 GMT", None, 20),
        ("Sat, 01 Jan 2000 00:00:09 GMT", "Sat, 01 Jan 2000 00:00:00 GMT", 9),
        ("Thu, 01 Jan 1970 00:00:01 GMT", None, 0),
        ("soon", None, 0),
        ("-5", None, 0),
    ],
)
def test_retry_after(value, date, expected):
    assert retry_after(value, date, now=100) == expected


def test_back_off_doubles_up_to_a_ceiling():
    assert [back_off(n, 0.5) for n in (0, 1, 2, 3, 9, 9999)] == [0, 0.5, 1, 2, 60, 60]


def outage_after(*failures, reason=Reason.TIMEOUT):
    outage = None
    for sent_at, now, attempts in failures:
        outage = extend(outage, Outage.of(sent_at, now, reason, ""), attempts)
    return outage


def test_only_an_independent_failure_is_a_strike():
    assert outage_after((0, 1, 0), (2, 3, 0), (4, 5, 0)).strikes == 3
    # Both were sent together.
    assert outage_after((0, 1, 0), (0, 1.1, 0), (0, 1.2, 0)).strikes == 1
    assert outage_after((0, 1, 0), (2, 3, 0), (4, 5, 1), (6, 7, 1)).strikes == 2


def test_a_server_that_was_never_reached_gets_less_patience():
    patience, three = Patience(retries=2, seconds=600), [(0, 1, 0), (2, 3, 0), (4, 5, 0)]
    assert patience.ends(outage_after(*three, reason=Reason.CONNECT_ERROR))
    assert not patience.ends(outage_after(*three))
    assert patience.ends(outage_after(*three, (599, 600, 0)))
