import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawl.core.outcomes import Reason, Role
from webcrawl.documents.links import LinkCollector
from webcrawl.policy.entry import Entry
from webcrawl.urls.canonical import canonical_key, fingerprint
from webcrawl.urls.resolve import host_of, port_of, resolve, try_resolve
from webcrawl.urls.scope import Scope
from webcrawl.urls.seed_index import SeedIndex


def key(url):
    return canonical_key(resolve(url))


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTP://A.Test:80/a/./b/../c#top", "http://a.test/a/c"),
        ("https://a.test:443", "https://a.test/"),
        ("http://a.test.:81/", "http://a.test:81/"),
        ("http://a.test/%7euser/%c3%a9", "http://a.test/~user/%C3%A9"),
        ("http://a.test/é?q=é", "http://a.test/%C3%A9?q=%C3%A9"),
        ("http://a.test/?b=2&a=%41", "http://a.test/?a=A&b=2"),
        ("http://a.test/?t=2&a=1&t=1", "http://a.test/?a=1&t=2&t=1"),
        ("http://a.test/?empty=&print&&x=1", "http://a.test/?print&x=1"),
        ("http://a.test/?utm_source=x&fbclid=1&gclid=2", "http://a.test/"),
        ("http://a.test/p;jsessionid=AB12?PHPSESSID=x&id=3", "http://a.test/p?id=3"),
        ("http://a.test/?sid=" + "f" * 32, "http://a.test/"),
        ("http://a.test/?sid=12&session_id=4", "http://a.test/?session_id=4&sid=12"),
        ("http://user:secret@a.test/a@b", "http://a.test/a@b"),
    ],
)
def test_canonical_keys(url, expected):
    assert key(url) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a", "/a/"),
        ("/a", "/A"),
        ("/a%2Fb", "/a/b"),
        ("/?q=a%26b", "/?q=a&b"),
        ("/?a+b", "/?a%2Bb"),
    ],
)
def test_what_may_differ_keeps_its_own_key(one, other):
    assert key("http://a.test" + one) != key("http://a.test" + other)


def test_fingerprints_are_part_of_the_job_format():
    assert fingerprint("http://a.test/") == -1543555633398999058


_pieces = [
    *"/.?&=%;#@:+ é\\[]|^",
    "..",
    "%2e",
    "%2F",
    "%25",
    "%3",
    "41",
    "a",
    "utm_x",
    ";jsessionid=",
]
urls = (
    st.builds(
        "{}/{}".format,
        st.sampled_from(
            ["http://a.test", "https://A.test.:8", "http://[::1]", "http://bücher.test"]
        ),
        st.lists(st.sampled_from(_pieces) | st.text(max_size=2), max_size=14).map("".join),
    )
    .map(try_resolve)
    .filter(bool)
)


@given(urls)
def test_a_key_is_its_own_key(url):
    once = canonical_key(url)
    assert canonical_key(once) == once
    assert key(once) == once


@given(urls, st.none() | urls, st.integers(0, 99), st.booleans())
def test_an_entry_survives_its_stored_form(url, parent, depth, rare):
    more = {"role": Role.SITEMAP, "chain": (url,), "nofollow": Reason.REL_NOFOLLOW} if rare else {}
    entry = Entry.of(url, depth=depth, parent=parent, **more)
    assert Entry.decode(entry.encode()) == entry
    assert entry.encode().isascii()


def test_parts_of_a_url():
    assert (host_of("http://[::1]:81/a:b"), port_of("http://[::1]:81/a:b")) == ("[::1]", 81)
    assert (host_of("http://[::1]/"), port_of("http://[::1]/")) == ("[::1]", None)


@pytest.mark.parametrize(
    ("kind", "seed", "url", "covered"),
    [
        ("host", "http://a.test/x", "https://www.a.test/y", True),
        ("host", "http://www.a.test/", "http://a.test/", True),
        ("host", "http://a.test/", "http://blog.a.test/", False),
        ("host", "http://a.test/", "http://a.test:81/", False),
        ("prefix", "http://a.test/docs/index.html", "http://a.test/docs/a/b", True),
        ("prefix", "http://a.test/docs", "http://a.test/docs/a", True),
        ("prefix", "http://a.test/docs/", "http://a.test/docs?page=2", True),
        ("prefix", "http://a.test/docs", "http://a.test/docs-old/", False),
        ("prefix", "http://a.test/v/3.11", "http://a.test/v/3.12/", False),
        ("domain", "http://www.a.co.uk/", "http://blog.a.co.uk:81/", True),
        ("domain", "http://a.co.uk/", "http://b.co.uk/", False),
        ("domain", "http://a.github.io/", "http://b.github.io/", False),
        ("domain", "http://x.a.internal/", "http://y.a.internal/", True),
        ("domain", "http://127.0.0.1/", "http://127.1.0.1/", False),
        ("web", "http://a.test/", "http://b.test/", True),
    ],
)
def test_scope(kind, seed, url, covered):
    assert Scope(kind, [seed]).covers(key(url)) is covered


@given(
    st.sampled_from(["http://a.test/", "https://a.test:81/b/c.html?d=/e", "http://a.test./%7e/"]),
    st.text("ab1./~-_#", min_size=1, max_size=8).filter(lambda href: href[0] != "#"),
)
def test_a_plain_link_leads_where_the_url_standard_says(base, href):
    links, url = LinkCollector(base, base), try_resolve(href, base)
    assert (links.url_of(href), links.key_of(href)) == (url, url and canonical_key(url))


def test_seeds_are_found_by_their_host_and_by_no_other():
    ours = ["ftp://a.test/", "http://a.test./", "http://a.test:81/x", "https://www.a.test/"]
    others = ["http://a.test.org/", "http://a.tester/", "http://b.a.test/", "https://wwwa.test/"]
    index = SeedIndex([*others, *ours])
    assert sorted(index.at_host("a.test")) == sorted(index.at_host("www.a.test")) == ours
    origins = ("http://a.test:81", "http://a.test:8", "http://a.test")
    assert list(map(index.has_origin, origins)) == [True, False, False]
