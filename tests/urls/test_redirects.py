import pytest

from webcrawl.urls.redirects import follow, redirect_target


@pytest.mark.parametrize(
    ("location", "target"),
    [
        ("../b#part", "http://site.test/b"),
        ("//other.test", "http://other.test/"),
        (None, None),
        ("", None),
        ("http://[", None),
        ("mailto:someone@site.test", None),
    ],
)
def test_the_target_of_one_hop(location, target):
    assert redirect_target(location, "http://site.test/a/page") == target


@pytest.mark.parametrize(
    ("redirects", "keys", "is_loop"),
    [
        ({}, "a", False),
        ({"a": "b", "b": "c"}, "abc", False),
        ({"a": "a"}, "aa", True),
        ({"a": "b", "b": "c", "c": "b"}, "abcb", True),
        ({"a": "b", "b": "c", "c": "d", "d": "e"}, "abcd", False),
    ],
)
def test_a_chain_stops_at_its_end_at_a_loop_or_at_the_limit(redirects, keys, is_loop):
    chain = follow("a", redirects.get, max_hops=3)
    assert (chain.keys, chain.end, chain.is_loop) == (list(keys), keys[-1], is_loop)
