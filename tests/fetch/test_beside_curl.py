"""If curl fetches it, we do, with the same body: from generated responses and from real servers."""

import asyncio
import gzip
import os
import ssl
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.wire.cases import case
from benchmarks.wire.differential import by_curl, by_us, compare, server
from benchmarks.wire.fuzz import LIMIT, framed, fuzz, parse_all
from tests.support.servers import Apache, Nginx, Proxy, Socks, installed
from tests.support.site import prose
from webcrawl.fetch import proxies
from webcrawl.fetch.tls import Tls


@pytest.fixture(autouse=True)
def _curl():
    installed("curl")


def test_generated_responses():
    with server() as origin:
        verdicts = Counter(compare(origin, seed) for seed in range(200))
    assert [verdict for verdict in verdicts if verdict.startswith("wrong")] == []
    assert verdicts["same"] > 100


@given(st.integers(0, 10**6), st.lists(st.integers(0, 400), max_size=6))
def test_a_response_reads_the_same_however_it_is_split(seed, cuts):
    message, cuts = b"".join(case(seed).pieces), sorted(cuts)
    pieces = [message[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    assert asyncio.run(framed(pieces)) == asyncio.run(framed([message]))


@given(st.binary(), st.binary())
def test_any_head_and_body_are_parsed_or_refused(fields, body):
    assert asyncio.run(parse_all([b"HTTP/1.1 200 OK\r\n" + fields, b"\r\n\r\n", body])) <= LIMIT


def test_damaged_responses_are_parsed_or_refused():
    sizes = [fuzz(seed) for seed in range(1500)]
    assert 0 < max(sizes) <= LIMIT


@pytest.mark.parametrize("kind", [Nginx, Apache])
def test_real_servers_directly_and_through_real_proxies(kind, launch, authority, tmp_path):
    files = {
        "a.html": prose(1, 5000).encode(),
        "empty.txt": b"",
        "large.bin": os.urandom(3 * 2**20),
    }
    files["packed.txt.gz"] = gzip.compress(b"packed")
    web = launch(kind, files, authority.server_pem())
    addresses = [None, launch(Proxy, "me", "pw").url, *launch(Socks, "me", "pw").urls]
    targets = [*files, "missing", "folder", "a.html?again"]
    for origin in web.origins:
        urls = [f"{origin}/{target}" for target in targets]
        for address in addresses:
            options = "--cacert", str(authority.path), "--proxy", address or "", "--noproxy", ""
            ours = by_us(
                *urls,
                tls=Tls(authorities=authority.path),
                proxy=address and proxies.Proxy.parse(address),
            )
            assert ours == [by_curl(url, *options) for url in urls], address
            assert ours[: len(files)] == [(200, body) for body in files.values()]


@pytest.mark.parametrize(
    ("name", "ciphers", "is_fetched"),
    [
        ("a.shop.localhost", "AES128-GCM-SHA256", True),
        ("a.shop.localhost", "ECDHE-RSA-AES128-SHA", True),
        ("a_b.shop.localhost", "DEFAULT", True),
        ("a_b.other.localhost", "DEFAULT", False),
        ("a_b.c.shop.localhost", "DEFAULT", False),
        ("a.other.localhost", "DEFAULT", False),
    ],
)
def test_tls_under_an_authority_from_openssl_req(serve, plain_authority, name, ciphers, is_fetched):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(plain_authority / "site.pem", plain_authority / "site.key")
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(ciphers)
    url, path = serve({"/": "hello"}, name=name, tls=context).url(), str(plain_authority / "ca.pem")

    expected = (200, b"hello") if is_fetched else None
    assert by_curl(url, "--cacert", path, "--noproxy", "*") == expected
    assert by_us(url, tls=Tls(authorities=path)) == [expected]
    assert by_us(url) == [None]


@pytest.fixture(scope="module")
def plain_authority(tmp_path_factory):
    folder, new = tmp_path_factory.mktemp("ca"), "req -x509 -newkey rsa:2048 -nodes"
    for words in (
        f"{new} -subj /CN=ca -keyout ca.key -out ca.pem",
        f"{new} -subj /CN=site -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=DNS:*.shop.localhost -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(
            [installed("openssl"), *words.split()], cwd=folder, check=True, capture_output=True
        )
    return folder


@pytest.mark.parametrize(
    ("variables", "url", "proxy"),
    [
        ({"ALL_PROXY": "socks5h://p"}, "https://a.test/", "socks5h://p:1080/"),
        ({"ALL_PROXY": "p:1", "https_proxy": "q:2"}, "https://a.test/", "http://q:2/"),
        ({"HTTPS_PROXY": "p:3128"}, "https://a.test/", "http://p:3128/"),
        ({"HTTPS_PROXY": "p:3128"}, "http://a.test/", None),
        ({"http_proxy": "p", "no_proxy": "10.0.0.0/8"}, "http://10.1.2.3/", None),
        ({"http_proxy": "p", "no_proxy": "10.0.0.0/8"}, "http://11.1.2.3/", "http://p:1080/"),
        ({"http_proxy": "p", "NO_PROXY": "x, ::1"}, "http://[::1]:8/", None),
        ({"http_proxy": "p", "no_proxy": ".A.test"}, "http://a.test/", None),
        ({"http_proxy": "p", "no_proxy": "a.test"}, "http://www.a.test/", None),
        ({"http_proxy": "p", "no_proxy": "a.test"}, "http://ba.test/", "http://p:1080/"),
        ({"http_proxy": "p", "no_proxy": "*"}, "http://a.test/", None),
    ],
)
def test_the_proxy_variables(variables, url, proxy):
    chosen = proxies.Environment(variables).proxy_for(url)
    assert (chosen and str(chosen)) == proxy
