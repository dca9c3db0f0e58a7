"""What a crawl makes of retries, proxies, cookies and secrets on the wire."""

import gzip
import json

import pytest

from tests.support.servers import Proxy
from tests.support.site import Raw, Reply, article, in_turn, links, plain, prose, redirect
from webcrawl.fetch.cookies import cookie_header, updated
from webcrawl.policy.politeness.robots import parse_robots

QUICK = {"WEBCRAWL_BACK_OFF": 0.01}


def test_odd_answers(serve, crawl):
    packed = gzip.compress(prose("te").encode())
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: gzip, chunked\r\n\r\n"
    pages = {
        "/te": Raw(head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)),
        "/part": Reply("x" * 300, 206, {"Content-Range": "bytes 0-299/5000"}),
        "/all": Reply("whole", 206, {"Content-Range": "bytes 0-4/5"}),
        "/cloudflare": in_turn(Raw(b"HTTP/1.1 530 \r\nContent-Length: 0\r\n\r\n"), article(1)),
    }
    site = serve({"/": Reply(links(*pages), headers={"Retry-After": "3600"}), **pages})

    crawl(site, **QUICK)

    assert crawl.fates(site) == dict.fromkeys(site.pages, "stored") | {"/part": "stored partial"}
    assert crawl.rows(site)["/te"]["text"] == prose("te")
    assert crawl.response(site.url("/te")).body == prose("te").encode()
    assert list(crawl.warnings()) == ["failures"]


def test_a_crawl_delay_is_for_the_agents_right_above_it():
    text = b"User-agent: *\nCrawl-delay: 1\n\nUser-agent: Other\nCrawl-delay: 600\nDisallow: /a"
    rules = parse_robots(text).rules
    assert (rules.delay, rules.allow("http://a.test/a")) == (1, False)


def test_a_proxys_own_answer_is_not_the_sites(serve, crawl, launch):
    site = serve({"/robots.txt": plain("User-agent: *\nDisallow: /no"), "/": links("/no")})
    proxy = launch(Proxy, "me", "right")

    refused = crawl(site, env={"ALL_PROXY": proxy.url.replace("me:right@", "")}, status=1, **QUICK)
    assert "wants a login" in refused.err
    assert site.log == []
    crawl(env={"ALL_PROXY": proxy.url.removeprefix("http://")})

    assert crawl.fates(site) == {"/": "stored", "/no": "refused robots_txt"}
    assert "tinyproxy" in site.hits("/")[0].headers["via"]


def test_a_domain_cookie_reaches_the_sites_other_hosts(serve, any_crawl):
    def gate(hit):
        cookies = hit.headers.get("cookie", "")
        return (
            article(hit.target, "/b", other.url()) if "in=1" in cookies else redirect(login.url())
        )

    www, other = serve(otherwise=gate, name="www.shop.localhost"), serve(name="else.localhost")
    www.pages |= dict.fromkeys(("/robots.txt", "/sitemap.xml"))
    cookies = ["in=1; Domain=shop.localhost", "own=1", "wide=1; Domain=localhost"]
    fields = [("Location", www.url()), *(("Set-Cookie", cookie) for cookie in cookies)]
    login = serve({"/": Reply(status=302, headers=fields)}, name="login.shop.localhost")

    any_crawl(www, scope="web", WEBCRAWL_ALLOW_NETWORKS="127.0.0.1,::1")
    any_crawl.command("webcrawl", "add", any_crawl.path, www.url("/later")).wait()
    any_crawl()

    assert [any_crawl.fates(www)[target] for target in ("/", "/b", "/later")] == ["stored"] * 3
    assert www.hits("/later")[0].headers["cookie"] == "in=1"
    assert len(login.hits("/")) == 1
    assert "cookie" not in other.hits("/")[0].headers


@pytest.mark.parametrize("covered", ["www", "login"])
def test_a_domain_cookie_is_shared_though_a_host_has_credentials(serve, crawl, covered):
    www = serve(name="www.shop.localhost")
    back = redirect(www.url(), Set_Cookie="in=1; Domain=shop.localhost")
    login = serve({"/": back}, name="login.shop.localhost")
    www.pages["/"] = lambda hit: "in" if "cookie" in hit.headers else redirect(login.url())
    credentials = {f"{covered}.shop.localhost": {"headers": {"X-Key": "k"}}}

    crawl(
        www,
        scope="domain",
        WEBCRAWL_ALLOW_NETWORKS="127.0.0.1,::1",
        WEBCRAWL_CREDENTIALS=credentials,
    )

    assert crawl.rows(www)["/"]["text"] == "in"


@pytest.mark.parametrize(
    ("setter", "attributes", "asker", "is_sent"),
    [
        ("www.a.co.uk", "Domain=a.co.uk", "b.a.co.uk", True),
        ("www.a.co.uk", "Domain=co.uk", "www.a.co.uk", False),
        ("a.github.io", "Domain=.github.io", "b.github.io", False),
        ("a.test", "", "www.a.test", False),
        ("a.test", "Domain=A.test", "a.test", True),
        ("a.test", "Domain=a.test", "ba.test", False),
        ("www.a.test", "Domain=b.a.test", "b.a.test", False),
        ("localhost", "Domain=localhost", "localhost", True),
        ("127.0.0.1", "Domain=127.0.0.1", "127.0.0.1", True),
    ],
)
def test_where_a_cookie_goes(setter, attributes, asker, is_sent):
    jar = updated([], f"http://{setter}/", [f"a=1; {attributes}"])
    assert bool(cookie_header(jar, f"http://{asker}/")) is is_sent


def test_the_users_headers_are_secrets(serve, crawl):
    other = serve({"/there": article("there")})
    site = serve({"/": links("/near", "/far"), "/near": redirect("/here"), "/here": article(1)})
    site.pages["/far"] = redirect(other.url("/there"))
    headers = {"X-Api-Key": "hunter2", "Accept-Language": "de"}
    allowed = {"scope": "web", "WEBCRAWL_ALLOW_NETWORKS": other.address, "LOG_LEVEL": "DEBUG"}

    ended = crawl(site, DEFAULT_REQUEST_HEADERS=json.dumps(headers), **allowed)

    assert {hit.headers["x-api-key"] for hit in site.log} == {"hunter2"}
    assert other.hits("/there")[0].headers["accept-language"] == "de"
    assert [hit.target for hit in other.log if "x-api-key" in hit.headers] == []
    assert crawl.holds("Accept-Language: de")
    assert not crawl.holds("hunter2")
    assert "hunter2" not in ended.err
