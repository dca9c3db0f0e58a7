"""Every kind of file that a user names gives the same result however an editor has saved it."""

from pathlib import Path

import pytest

from webcrawl.core.errors import UserError
from webcrawl.core.text_files import decode_file
from webcrawl.documents.read import read
from webcrawl.fetch.cookies import cookie_header
from webcrawl.fetch.logins import Logins, parse_credentials
from webcrawl.fetch.messages import Head
from webcrawl.urls.seeds import read_seeds
from webcrawl.worker.ordering.focus import read_classifier

COOKIE = "a.test\tFALSE\t/\tFALSE\t0\tdrink\tcafé\n"
WITH_MARK_OR_8_BITS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


@pytest.fixture(params=[*WITH_MARK_OR_8_BITS, "utf-16-le", "utf-16-be", "utf-32"])
def save(request, tmp_path):
    def write(text):
        (tmp_path / "file").write_text(text, request.param, newline="\r\n")
        return str(tmp_path / "file")

    return write


def test_seeds(save):
    assert read_seeds(save("http://a.test/café\n")).urls == ["http://a.test/caf%C3%A9"]


def test_cookies(save):
    [cookie] = Logins({}, save(COOKIE), []).cookies_for("a.test")
    assert cookie.value.encode("latin-1") == "café".encode()


def test_a_cookies_name_is_trimmed_and_sent_in_utf_8(tmp_path):
    (tmp_path / "cookies").write_text("a.test\tFALSE\t/\tFALSE\t0\t 茶 \tgreen\t\t\n", "utf-8")
    cookies = Logins({}, str(tmp_path / "cookies"), []).cookies_for("a.test")
    assert cookie_header(cookies, "http://a.test/").encode("latin-1") == "茶=green".encode()


def test_a_link_classifier(save):
    text = '{"format": 1, "topic": "café", "finds": 2, "weights": {"anchor:caf": 1.5}}'
    classifier, topic = read_classifier(Path(save(text)))
    assert (classifier.weights, topic) == ({"anchor:caf": 1.5}, "café")


def test_a_setting_in_json(save):
    path = save('{\n"a.test": {"password": "pä£s"}\n}\n')
    assert parse_credentials(path) == {"a.test": {"password": "pä£s"}}


@pytest.mark.parametrize("encoding", WITH_MARK_OR_8_BITS)
@pytest.mark.parametrize("markup", ["", "<html><p>"])
def test_an_example_of_a_topic(encoding, markup):
    text = "Les orchidées préfèrent une fenêtre à l'est."
    no_headers = Head(b"", "HTTP/1.1", 200, {})
    assert read("http://localhost/", no_headers, (markup + text).encode(encoding)).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_at_the_end_of_a_long_file(encoding):
    text = "http://a.test/1\n" * 50_000 + "http://a.test/café"
    assert decode_file(text.encode(encoding) + b"\x1a") == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"Cookies\t\t\t\t\t\t\n{COOKIE}".encode(), "line 1 is not a cookie"),
        (COOKIE.replace("drink", "\x1b[32mdrink").encode(), "line 1 has a control character"),
        (b"SQLite format 3\0\x10\0\x01\x01\0@  \0\0\0\x02", "it is not text"),
    ],
)
def test_a_cookies_file_that_holds_something_else_is_refused(tmp_path, content, cause):
    (tmp_path / "cookies").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        Logins({}, str(tmp_path / "cookies"), [])
