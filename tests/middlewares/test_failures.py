"""Servers that fail, and pages that do."""

from tests.support.crawling import wait_until
from tests.support.site import NO_ANSWER, Raw, Reply, article, links, redirect

QUICK = {"WEBCRAWL_BACK_OFF": 0.02}


def test_broken_pages_get_their_tries_and_do_not_stall_the_site(serve, any_crawl):
    broken = {"/500": Reply(status=500), "/503": Reply(status=503), "/silent": Raw(b"")}
    site = serve({"/": links(*broken, "/fine"), "/fine": "fine", **broken})
    assert "Warning, failures" in any_crawl(site, **QUICK).err
    assert any_crawl.fates(site) == {
        "/": "stored",
        "/fine": "stored",
        "/500": "http_error",
        "/503": "http_error",
        "/silent": "failed disconnected",
    }
    assert (len(site.hits("/500")), len(site.hits("/503"))) == (3, 6)


PRINT_FAILURES = """
class PrintFailures:
    def process_exception(self, request, exception):
        print(exception, flush=True)
"""


def test_an_outage_costs_no_page(serve, any_crawl):
    site = serve({"/": links("/a"), "/a": NO_ANSWER, "/b": "b"})
    (any_crawl.directory / "watch.py").write_text(PRINT_FAILURES)
    watching = {"DOWNLOADER_MIDDLEWARES": {"watch.PrintFailures": 999}, "env": {"PYTHONPATH": "."}}
    process = any_crawl.start(site, **watching, **QUICK)
    wait_until(lambda: site.hits("/a"))
    site.pages["/a"] = links("/b")
    site.stop()
    wait_until(lambda: len(process.out.splitlines()) > 4)  # One URL has only three tries.
    assert "is failing" in process.err
    site.start()
    process.wait()
    assert set(any_crawl.fates(site).values()) == {"stored"}
    assert "/b" in site.asked


def test_a_host_that_keeps_failing_is_set_aside_until_a_resume(serve, any_crawl):
    targets = [f"/{n}" for n in range(30)]
    site = serve({"/": links(*targets)} | dict.fromkeys(targets, Reply(status=503)))
    done = any_crawl(site, WEBCRAWL_PATIENCE=1, **QUICK)
    assert "incomplete" in done.err
    assert len(site.asked) < 12
    assert {any_crawl.fates(site)[target] for target in targets} == {"queued host_failing"}
    site.pages |= {target: article(target) for target in targets}
    assert "finished and complete" in any_crawl().err
    assert set(any_crawl.fates(site).values()) == {"stored"}


def test_a_seed_that_cannot_be_reached_fails_and_a_resume_tries_again(serve, any_crawl):
    site = serve({"/": "home"})
    site.stop()
    done = any_crawl(site, status=1, **QUICK)
    assert f"No seed could be fetched.\n  {site.url()}: failed (connect_error" in done.err
    site.start()
    any_crawl()
    assert any_crawl.fates(site) == {"/": "stored"}


def test_a_seed_that_is_an_error_page_fails_and_a_resume_tries_again(serve, crawl):
    site = serve()
    assert "http_error, HTTP 404" in crawl(site, status=1).err
    site.pages["/"] = "there now"
    crawl()
    assert crawl.fates(site) == {"/": "stored"}


def test_a_dead_port_does_not_keep_its_host_waiting(serve, crawl):
    dead = serve()
    dead.stop()
    live = serve({"/": "home"}, address=dead.address)
    crawl(dead, live, **QUICK)
    assert crawl.fates() == {dead.url(): "failed connect_error", live.url(): "stored"}


def test_certificates_are_verified(serve, crawl, authority):
    site = serve({"/": links("/a"), "/a": "a"}, address="127.0.0.1", tls=authority.context())
    done = crawl(site, status=1, **QUICK)
    assert "tls_error" in done.err
    assert "WEBCRAWL_CA_FILE" in done.err
    assert site.log == []
    crawl(WEBCRAWL_CA_FILE=authority.path)
    assert site.asked == ["/", "/a"]


def test_an_outage_behind_a_gateway_costs_no_page(serve, crawl):
    def application(hit):
        down = 1 < len([seen for seen in site.log if seen.target != "/robots.txt"]) < 16
        return Reply(status=502) if down else article(hit.target, "/a", "/b", "/c")

    site = serve({"/robots.txt": Reply(status=404)}, application)
    crawl(site, WEBCRAWL_BACK_OFF=0.001)
    assert crawl.fates(site) == dict.fromkeys(["/", "/a", "/b", "/c"], "stored")


def test_a_seed_that_redirects_to_an_error_can_be_resumed(serve, crawl):
    site = serve({"/": redirect("/home")})
    assert f"-> {site.url('/home')}: http_error" in crawl(site, status=1).err
    site.pages["/home"] = "there now"
    crawl()
    assert crawl.fates(site)["/home"] == "stored"
