import pytest

from webcrawl.core.errors import UserError
from webcrawl.options.arguments import Options, parse_options
from webcrawl.options.hosts import HostOptions
from webcrawl.options.tuning import Tuning
from webcrawl.repository.secrets import split_secrets


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("max_pages", "10_000", 10000),
        ("max_pages", "none", None),
        ("max_depth", "0", 0),
        ("max_time", "1.5h", 5400),
        ("max_bytes", "2 MB", 2_000_000),
        ("max_bytes", "1KiB", 1024),
        ("delay", ".25", 0.25),
        ("types", "text/html, image/*,pdf", ("text/html", "image/*", "application/pdf")),
        ("own", "A.test https://b.test:8/x", ("a.test", "b.test")),
        ("deny", "none", "none"),
        ("scope", "Domain", "domain"),
    ],
)
def test_values(name, given, expected):
    parsed = parse_options({name: given})
    assert parsed == {name: expected}
    assert parse_options(parsed) == parsed  # A job's stored options are parsed again.


@pytest.mark.parametrize(
    ("name", "given", "hint"),
    [
        ("max_page", "1", "Did you mean max_pages?"),
        ("max_pages", "0", "1 or more"),
        ("max_pages", "ten", "whole number"),
        ("delay", "-1", "seconds"),
        ("delay", "nan", "seconds"),
        ("allow", "(", "regular expression"),
        ("order", "best", "bfs"),
        ("types", "nonsense", "media type"),
        ("crawl_id", "a{b}", "letters"),
    ],
)
def test_bad_values_name_the_input_and_the_remedy(name, given, hint):
    with pytest.raises(UserError) as error:
        parse_options({name: given})
    assert name in str(error.value)
    assert hint in str(error.value)


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("WEBCRAWL_WARCSIZE", "1", "WEBCRAWL_WARC_SIZE"),
        ("WEBCRAWL_DUPLICATE_THRESHOLD", "80", "at most 1"),
        ("WEBCRAWL_HOSTS", "{broken", "JSON"),
        ("WEBCRAWL_HOSTS", '{"a.test": {"scope": "web"}}', "cannot be set for a.test"),
        ("WEBCRAWL_HOSTS", '{"a.test": {"delay": "x"}}', "For a.test, delay"),
        ("WEBCRAWL_CONTACT", "me\r\nX: y", "one line"),
    ],
)
def test_bad_settings(name, value, hint):
    with pytest.raises(UserError, match=hint):
        Tuning.from_settings({name: value})


def test_a_host_and_its_www_twin_share_options_unless_both_are_named():
    named = {"a.test": {"delay": 5}, "www.b.test": {"delay": 6}, "b.test": {"delay": 7}}
    hosts = HostOptions(Options(), named)
    names = ("www.a.test", "www.b.test", "b.test", "c.test")
    assert [hosts[name].delay for name in names] == [5, 6, 7, 1]


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("redis://:p%40ss@h:1/2", "redis://h:1/2"),
        ("rediss://user:p@ss/@h", "rediss://h"),
        ("redis://h?password=x&db=1", "redis://h?db=1"),
    ],
)
def test_a_job_keeps_no_password(url, kept):
    settings = {"REDIS_URL": url, "REDIS_PARAMS": {"password": "x", "db": 1}, "USER_AGENT": "me"}
    assert split_secrets(settings) == (
        {"REDIS_URL": kept, "REDIS_PARAMS": {"db": 1}, "USER_AGENT": "me"},
        ["REDIS_URL", "REDIS_PARAMS"],
    )
