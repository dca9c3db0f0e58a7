"""Credentials go to their own host, and nowhere else."""

import base64

from tests.support.servers import Proxy
from tests.support.site import Reply, links, redirect

BASIC = base64.b64encode(b"ann:hunter2").decode()


def assert_kept_secret(crawl, *secrets):
    said = "".join(process.out + process.err for process in crawl.processes) + str(crawl.rows())
    assert [secret for secret in secrets if crawl.holds(secret) or secret in said] == []


def test_each_credential_goes_to_its_own_host_only(serve, crawl):
    other = serve({"/": "other", "/landing": "landed"})
    renewed = Reply(links("/out"), headers={"Set-Cookie": "session=renewed-cookie"})
    site = serve({"/": renewed, "/out": redirect(other.url("/landing"))})
    cookies = crawl.directory / "cookies.txt"
    cookies.write_text(f"#HttpOnly_{site.host}\tFALSE\t/\tFALSE\t0\tsession\tfirst-cookie\n")
    login = {"user": "ann", "password": "hunter2", "headers": {"X-Key": "key-secret"}}
    given = {"WEBCRAWL_CREDENTIALS": {site.host: login}, "WEBCRAWL_COOKIES_FILE": cookies}
    crawl(site, other, LOG_LEVEL="DEBUG", **given)

    sent = [site.hits("/")[0].headers[name] for name in ("authorization", "x-key", "cookie")]
    assert sent == [f"Basic {BASIC}", "key-secret", "session=first-cookie"]
    assert site.hits("/out")[0].headers["cookie"] == "session=renewed-cookie"
    assert "/landing" in other.asked
    assert not any(hit.headers.keys() & {"authorization", "x-key", "cookie"} for hit in other.log)
    assert_kept_secret(crawl, "hunter2", BASIC, "key-secret", "first-cookie", "renewed-cookie")
    assert "needs WEBCRAWL_CREDENTIALS" in crawl(status=2).err


def test_a_password_in_a_seed_or_in_scrapys_settings(serve, new_crawl):
    def guarded(hit):
        return "in" if hit.headers.get("authorization") == f"Basic {BASIC}" else Reply(status=401)

    site, in_seed, in_settings = serve({"/": guarded}), new_crawl(), new_crawl()
    in_seed(site.url().replace("//", "//ann:hunter2@"), LOG_LEVEL="DEBUG")
    in_settings(site, HTTPAUTH_USER="ann", HTTPAUTH_PASS="hunter2", LOG_LEVEL="DEBUG")
    for crawl in (in_seed, in_settings):
        assert crawl.fates(site) == {"/": "stored"}
        assert_kept_secret(crawl, "hunter2", BASIC)


def test_a_proxy_from_the_environment(serve, new_crawl, launch, authority):
    proxy, crawl = launch(Proxy, "ann", "hunter2"), new_crawl(WEBCRAWL_CA_FILE=authority.path)
    secure = serve({"/": links("/a"), "/a": "a"}, address="127.0.0.1", tls=authority.context())
    clear = serve({"/": links("/b"), "/b": "b"})
    crawl(
        secure,
        clear,
        LOG_LEVEL="DEBUG",
        env=dict.fromkeys(["HTTPS_PROXY", "http_proxy"], proxy.url),
    )
    assert list(crawl.fates().values()) == ["stored"] * 4
    assert f"CONNECT 127.0.0.1:{secure.port}" in proxy.log.read_text()
    assert all("tinyproxy" in hit.headers["via"] for hit in clear.log)
    assert not any("proxy-authorization" in hit.headers for hit in secure.log + clear.log)
    assert_kept_secret(crawl, "hunter2", BASIC)

    wrong = {"HTTPS_PROXY": proxy.url.replace("hunter2", "wrong")}
    done = new_crawl()(secure, env=wrong, status=1, WEBCRAWL_BACK_OFF=0.01)
    assert f"the proxy http://127.0.0.1:{proxy.port}/ did not connect" in done.err
