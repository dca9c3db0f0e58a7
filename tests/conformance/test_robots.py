"""Google's robotstxt-spec-test, and the robots.txt files of crawler-commons."""

import ast
import re

import pytest

from webcrawl.policy.politeness.robots import parse_robots
from webcrawl.urls.resolve import resolve

_STRING = r'"(?:[^"\\]|\\.)*"'
_FIELD = re.compile(rf"^#.*|(\w+):\s*((?:{_STRING}\s*)+|\w+)|(\}})", re.MULTILINE)

# We decide these cases differently. Each has its file, URL and agent, and the clause we follow.
DECIDED_OTHERWISE = {
    # Google's parser expects its caller to escape the URL, and fails one that is not.
    ("non-ascii-paths", "http://foo.bar/foo/bar/ツ", "FooBot"): "RFC 9309, 2.2.2: octets outside "
    "ASCII are percent-encoded before the comparison, in the URI too",
    ("non-ascii-paths", "http://foo.bar/foo/bar/baz", "FooBot"): "RFC 9309, 2.2.2: "
    "/foo/bar/%62%61%7A is matched as /foo/bar/baz",
}


def expectations(path):
    """Parse the protobuf text format, as far as these files use it."""
    body, case = b"", {}
    for name, value, closing in _FIELD.findall(path.read_text("latin-1")):
        pieces = [re.sub("[\x80-\xff]", _escaped, piece) for piece in re.findall(_STRING, value)]
        value = b"".join(ast.literal_eval(f"b{piece}") for piece in pieces) if pieces else value
        if name == "robotstxt":
            body = value
        elif name:
            case[name] = value
        elif closing and case:
            yield body, case
            case = {}


def _escaped(byte):
    return f"\\x{ord(byte[0]):x}"


def test_googles_cases(data):
    total, differing = 0, []
    for path in sorted(data.glob("google-robotstxt/correctness/*.textproto")):
        for body, case in expectations(path):
            total += 1
            url, agent = case["testurl"].decode(), case["useragent"].decode()
            allowed = parse_robots(body, agent).rules.allow(resolve(url or "http://a.test/"))
            if allowed != (case["expected_outcome"] == "ALLOWED"):
                differing.append((path.stem, url, agent))
    assert (total, len(differing)) == (146, 3)
    assert set(differing) == DECIDED_OTHERWISE.keys()


# Each file has allowed paths, forbidden paths and a delay, model-labelled from RFC 9309.
FILES = [
    ("astore.amazon.com-robots", "webcrawl", "/", "", 5),
    ("directive-typos-robots", "bot1", "/", "/desallow/ /dissalow/", 0),
    ("directive-typos-robots", "bot2", "/", "/useragent/", 0),
    ("directive-typos-robots", "bot4", "/", "/useragent-no-colon/", 0),
    ("dos-line-endings", "webcrawl", "/", "", 1),
    ("extended-standard-robots", "bot2", "/", "", 15),
    ("extension-robots", "mybot", "/ /secret/", "/private/", 6),
    ("extensions-group-merging", "mybot", "/", "/private/ /login/", 6),
    ("format-errors-robots", "bot1", "/", "/whitespace-before-colon/ /no-colon/", 0),
    ("malformed-path", "webcrawl", "/wiki/", "/wiki/Wikipedia_talk%3Mediation_Committee/", 0),
    ("merge-rules", "wget", "/foo/bar /ckh/bar", "/tmp/bar", 0),
    ("precedence-of-rules", "testy", "/ /foo/bar", "/foo /foo/baz", 0),
    ("precedence-of-rules", "wget", "/foo /index.html", "/other", 0),
    ("rfc9309-example-longest-match-robots", "foobot", "/example/page/",
     "/example/page/disallowed.gif", 0),
    ("rfc9309-example-rule-group-merging", "examplebot", "/", "/foo /bar /baz", 0),
    ("rfc9309-example-simple-robots", "foobot", "/example/page.html /example/allowed.gif", "/", 0),
    ("rfc9309-example-simple-robots", "webcrawl", "/publications/a.gif", "/a.gif /example/", 0),
    ("rfc9309-example-simple-robots", "quxbot", "/example/page.html", "", 0),
    ("robots-with-utf16be-bom", "webcrawl", "/", "/profile /a/output/print", 0),
    ("robots-with-utf16le-bom", "webcrawl", "/", "/profile /a/output/print", 0),
    ("robots-with-utf8-bom", "webcrawl", "/", "/profile /a/output/print", 0),
    ("twitter.com-robots", "msnbot", "/a", "/a?b /a/with_friends", 10),
    ("wildcards", "webcrawl", "/gp/product/", "/gp/cart", 0),
]  # fmt: skip


@pytest.mark.parametrize(("name", "agent", "allowed", "forbidden", "delay"), FILES)
def test_rules_in_real_files(data, name, agent, allowed, forbidden, delay):
    rules = parse_robots((data / f"robots-files/{name}.txt").read_bytes(), agent).rules
    paths = f"{allowed} {forbidden}".split()
    assert [path for path in paths if rules.allow(f"http://a.test{path}")] == allowed.split()
    assert rules.delay == delay


def test_other_records_in_real_files(data):
    read = {p.stem: parse_robots(p.read_bytes()) for p in data.glob("robots-files/*[!E].txt")}
    assert len(read) == 23
    assert read["relative-sitemap-robots"].sitemaps == ("/sitemap.xml",)
    assert read["sitemap-robots-dedup"].sitemaps == ("http://example.org/sitemap.xml",)
    assert read["sitemap-robots"].sitemaps[1:] == ("http://domain.com/dir/MixedCased-sitemap.xml",)
    assert read["www.flot.com-robots"].preferred_host == "flot.com"
