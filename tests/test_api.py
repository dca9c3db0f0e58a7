"""`webcrawl.crawl`, `webcrawl.open` and `webcrawl.read`, as programs use them."""

import asyncio
import signal

import pytest

import webcrawl
from tests.support.crawling import wait_until
from tests.support.site import Reply, article, endless


def test_a_script_without_a_main_guard_crawls_twice(serve, crawl):
    site = serve({"/": article("home", "/a"), "/a": "<h1>A</h1><p><b>b</b>"})
    (crawl.directory / "script.py").write_text(
        f"""import webcrawl
job = webcrawl.crawl({site.url()!r}, job="job", delay=0, max_pages=1)
print([warning["name"] for warning in job.status()["warnings"]])
webcrawl.crawl(job="job", max_pages=None)
print([(page.headline, page.markdown) for page in webcrawl.open("job").pages()][1])"""
    )
    done = crawl.command("python", "script.py").wait()
    assert done.out == "['spent_budget']\n('A', '# A\\n\\n**b**')\n"
    assert "finished and complete" in done.err


def test_it_crawls_beside_a_running_event_loop(serve, crawl):
    site = serve({"/": article("home", "/no", "/never")})

    async def cell():
        options = {"delay": 0, "deny": ["/no$", "/never"], "USER_AGENT": "tester", "quiet": True}
        return webcrawl.crawl([site.url()], job=crawl.path, **options)

    job = asyncio.run(cell())
    assert job.page(site.url()).title == "home"
    assert (job.page(site.url("/no")).reason, job.page(site.url("/unknown"))) == ("denied", None)
    assert {hit.headers["user-agent"] for hit in site.log} == {"tester"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_crawl_pauses_when_its_program_is_interrupted_or_killed(serve, crawl, number):
    site = serve(otherwise=endless())
    code = (  # A shell's background jobs inherit a SIGINT that is ignored.
        "import signal, webcrawl; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"webcrawl.crawl({site.url()!r}, job='job', delay=0.05)"
    )
    program = crawl.command("python", "-c", code)
    wait_until(lambda: len(site.asked) > 2)
    program.popen.send_signal(number)
    assert program.popen.wait(timeout=120) == -number
    wait_until(lambda: webcrawl.open(crawl.path).status()["state"] == "stopped")
    assert "is paused" in crawl.webcrawl("status").out


def test_bad_input_raises_an_error_that_names_it(serve, crawl):
    site = serve({"/": Reply(status=404)})
    for arguments, message in [
        ({"max_page": 3}, "Did you mean max_pages"),
        ({"delay": "soon"}, "delay='soon' cannot be used"),
        ({"seeds": ()}, "no seeds were given"),
        ({"delay": 0}, "No seed could be fetched"),
    ]:
        with pytest.raises(webcrawl.Error, match=message):
            webcrawl.crawl(**{"seeds": site.url(), "job": crawl.path, **arguments})
    with pytest.raises(webcrawl.Error, match="is not a job"):
        webcrawl.open(crawl.directory / "missing")
    with pytest.raises(webcrawl.Error, match="is not a URL"):
        webcrawl.read(b"", url="nowhere")


def test_importing_the_package_imports_nothing_else(crawl):
    code = "import sys, webcrawl; print([m for m in sys.modules if 'crawl' in m or 'scrapy' in m])"
    modules = crawl.command("python", "-c", code).wait().out
    assert "webcrawl." not in modules
    assert "scrapy" not in modules
