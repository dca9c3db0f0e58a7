"""Users' own spiders, in a project that has nothing of webcrawl's but the ADDONS line."""

import gzip
import json
import shutil
import signal

import pytest

from tests.support.crashing import SMALL_COMMITS, crash_after
from tests.support.crawling import ROOT, TIMEOUT
from tests.support.site import Reply, in_turn, plain, redirect

PROJECT = {"SCRAPY_SETTINGS_MODULE": "bookshop.settings", "PYTHONPATH": str(ROOT)}


class Project:
    """A copy of the example project, in a crawl's directory."""

    def __init__(self, crawl):
        shutil.copytree(ROOT / "examples" / "bookshop", crawl.directory, dirs_exist_ok=True)
        self.crawl = crawl
        self._store = {name: value for name, value in crawl.defaults.items() if name == "REDIS_URL"}

    def write(self, body):
        head = "import datetime, scrapy\nclass Probe(scrapy.Spider):\n    name = 'probe'\n"
        (self.crawl.directory / "bookshop/spiders/probe.py").write_text(head + body)

    def run(self, spider="probe", **options):
        return self.crawl(
            spider=spider, env=PROJECT, **{"DOWNLOAD_DELAY": 0} | self._store | options
        )

    def items(self):
        return list(map(json.loads, self.crawl.webcrawl("export", "--items").out.splitlines()))


def bookshop(serve):
    def stock(hit):
        count = int(json.loads(hit.body)["title"].split()[1])
        return Reply(json.dumps({"stock": count}), type="application/json")

    pages = {f"/book/{n}": f"<h1>Book {n}</h1><b class=price>{n}.50</b>" for n in range(1, 30)}
    for shelf in range(6):
        books = "".join(f"<a class=book href=/book/{5 * shelf + n}>book</a>" for n in range(5))
        pages[f"/shelf/{shelf}"] = books + f"<a class=next href=/shelf/{min(shelf + 1, 5)}>next</a>"
    return serve({**pages, "/api/stock": stock})


def test_the_example_spider_survives_crashes(serve, any_crawl):
    site, project = bookshop(serve), Project(any_crawl)
    shop = site.url("/shelf/0")

    for step in ("links", "catalogue", "settlement"):
        project.run(
            "books", shop=shop, status=-signal.SIGKILL, **crash_after(step, 3), **SMALL_COMMITS
        )
    project.run("books", shop=shop)

    books = [
        {"title": f"Book {n}", "list": site.url(f"/shelf/{n // 5}"), "stock": n}
        for n in range(1, 30)
    ]
    assert sorted(project.items(), key=str) == sorted(
        [*books, {"missing": site.url("/book/0")}], key=str
    )
    assert site.asked.index("/api/stock") < site.asked.index("/shelf/2")  # by priority
    assert {hit.method for hit in site.hits("/api/stock")} == {"POST"}
    assert "Sound" in any_crawl.webcrawl("verify").out
    assert "already finished" in project.run("books", shop=shop).err


@pytest.mark.parametrize("pipelines", [None, {"tests.support.project.DropsAll": 100}])
def test_the_example_subclass_extracts_fields(serve, crawl, pipelines):
    site = bookshop(serve)

    Project(crawl).run("prices", seeds=site.url("/shelf/0"), delay=0, ITEM_PIPELINES=pipelines)

    rows = crawl.rows(site)
    assert (rows["/book/7"]["fields"], rows["/shelf/1"]["fields"]) == ({"price": "7.50"}, None)
    assert "belongs to the spider 'prices'" in crawl(status=2).err


def test_scrapys_own_conventions_hold(serve, crawl):
    gone, elsewhere, project = serve(), serve(), Project(crawl)
    gone.stop()
    site = serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /closed"),
            "/": "home",
            "/login": redirect("/home", Set_Cookie="user=ann"),
            "/home": lambda hit: f"{hit.method} {hit.headers['cookie']}",
            "/raw": redirect("/never"),
            "/away": redirect(elsewhere.url()),
            "/error": Reply(gzip.compress(b"<p>sorry"), 403, {"Content-Encoding": "gzip"}),
            "/feed": Reply("<urlset><url><loc>/x</loc></url></urlset>", type="text/xml"),
        }
    )
    project.write(f"""
    start_urls = [{site.url()!r}, {gone.url()!r}]
    allowed_domains = [{site.host!r}, {gone.host!r}]
    async def start(self):
        for url in self.start_urls:
            yield scrapy.Request(url, errback=self.failed, dont_filter=True)
    def parse(self, response):
        self.state["day"] = datetime.date(2020, 1, 2)
        kept = {{"when": (self.state["day"], b"\\xff", {{1: {{2}}}})}}
        yield response.follow("/login", self.show, "POST", cookies={{"c": 1}}, cb_kwargs=kept)
        yield response.follow("/raw", self.show, meta={{"handle_httpstatus_list": [302]}})
        for target in ("/closed", "/error", "/away", "/feed", "/feed"):
            again = target == "/feed"
            yield response.follow(target, self.show, errback=self.failed, dont_filter=again)
        yield scrapy.Request("file:///etc/hostname", self.show, dont_filter=True)
    def show(self, response, when=None):
        yield {{"saw": [response.status, type(response).__name__, response.text[:20], repr(when),
                       len(response.meta.get("redirect_urls", ()))]}}
    def failed(self, failure):
        response = getattr(failure.value, "response", None)
        yield {{"saw": [failure.type.__name__, response and response.css("p::text").get()]}}
""")

    done = project.run(DOWNLOAD_DELAY=0.05, WEBCRAWL_BACK_OFF=0.01)

    feed = [200, "XmlResponse", "<urlset><url><loc>/x", "None", 0]
    assert sorted((item["saw"] for item in project.items()), key=str) == [
        ["DownloadConnectionRefusedError", None],
        ["HttpError", "sorry"],
        ["IgnoreRequest", None],
        ["IgnoreRequest", None],
        [
            200,
            "HtmlResponse",
            "GET c=1; user=ann",
            "(datetime.date(2020, 1, 2), b'\\xff', {1: {2}})",
            1,
        ],
        *(feed, feed),
        [302, "HtmlResponse", "", "None", 0],
    ]
    assert min(site.gaps) >= 0.05
    assert elsewhere.log == []
    assert "only http and https" in done.err
    assert "2020-01-02" in (crawl.path / "state.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("lambda response: None", "its callback <function"),
        ("self.page, meta={'a': [response]}", "meta['a'][0] is a HtmlResponse"),
    ],
)
def test_what_cannot_be_saved_pauses_the_crawl_until_it_is_mended(serve, crawl, arguments, cause):
    site, project = serve({"/": "home", "/a": "a"}), Project(crawl)
    spider = f"""
    start_urls = [{site.url()!r}]
    def parse(self, response):
        yield response.follow("/a", ARGUMENTS)
    def page(self, response):
        yield {{"text": response.text}}
"""
    project.write(spider.replace("ARGUMENTS", arguments))
    assert f"The request for {site.url('/a')} cannot be saved: {cause}" in project.run().err

    project.write(spider.replace("ARGUMENTS", "self.page"))
    project.run(WEBCRAWL_OPTIONS={"max_pages": 1})
    project.write(spider.replace("def page", "def renamed"))
    assert "page is no longer a method" in project.run(WEBCRAWL_OPTIONS={"max_pages": "none"}).err
    project.write(spider)
    project.run()

    assert project.items() == [{"text": "a"}]


def test_a_projects_own_middleware_may_replace_answer_or_drop_a_request(serve, crawl):
    site, project = serve({"/new": in_turn("captcha", "fetched")}), Project(crawl)
    project.write(f"""
    start_urls = [{site.url("/old")!r}, {site.url("/cached")!r}, {site.url("/dropped")!r}]
    custom_settings = {{"DOWNLOADER_MIDDLEWARES": {{"bookshop.spiders.probe.Meddler": 543}}}}
    def parse(self, response):
        yield {{"text": response.text}}
class Meddler:
    def process_response(self, request, response):
        return request if response.body == b"captcha" else response
    def process_request(self, request):
        if request.url.endswith("/old"):
            return request.replace(url=request.url.replace("/old", "/new"))
        if request.url.endswith("/cached"):
            return scrapy.http.HtmlResponse(request.url, body=b"made up")
        if request.url.endswith("/dropped"):
            raise scrapy.exceptions.IgnoreRequest
""")

    project.run()

    assert sorted(item["text"] for item in project.items()) == ["fetched", "made up"]
    assert crawl.fates(site) == {
        "/new": "stored",
        "/cached": "stored",
        "/dropped": "refused ignored",
    }


def test_a_post_is_not_repeated_for_a_cookie_and_a_failed_repeat_keeps_the_items(serve, crawl):
    def thanks_once(hit):
        crawl.settle()
        return "thanks" if len(site.hits("/thanks")) == 1 else None

    gate = {"/pay": redirect("/done"), "/done": redirect("/thanks", Set_Cookie="a=1")}
    site, project = serve({**gate, "/thanks": thanks_once}), Project(crawl)
    project.write(f"""
    async def start(self):
        yield scrapy.Request({site.url("/pay")!r}, method="POST", errback=self.failed)
    def parse(self, response):
        yield {{"text": response.text}}
    def failed(self, failure):
        yield {{"failed": True}}
""")

    project.run(status=-signal.SIGKILL, **crash_after("items", 1))
    project.run()

    assert site.asked == ["/pay", "/done", "/thanks", "/thanks"]
    assert project.items() == [{"text": "thanks"}]


def test_a_crawl_whose_start_raised_is_not_complete(serve, crawl):
    site, project = serve({"/": "home"}), Project(crawl)
    project.write(f"""
    async def start(self):
        yield scrapy.Request({site.url()!r})
        raise ValueError
    def parse(self, response):
        pass
""")

    with (crawl.directory / "bookshop/settings.py").open("a") as settings:
        settings.write("COMMANDS_MODULE = 'webcrawl.commands'")

    process = crawl.start(spider="probe", env=PROJECT)

    assert process.popen.wait(TIMEOUT) == 1
    assert "(start_error), so it may be incomplete" in crawl.webcrawl("status").out


@pytest.mark.parametrize("place", ["SPIDER_MIDDLEWARES", "ITEM_PIPELINES"])
def test_a_projects_components_see_the_site_spiders_requests(serve, crawl, place):
    site = serve({"/": "<a href=/a>a</a> <a href=/vetoed>b</a>", "/a": "a"})
    (crawl.directory / "veto.py").write_text(f"""
import scrapy
class Veto:
    @classmethod
    def from_crawler(cls, crawler):
        if {place == "ITEM_PIPELINES"}:
            crawler.signals.connect(scheduled, scrapy.signals.request_scheduled)
        return cls()
    async def process_spider_output(self, response, result):
        async for output in result:
            if "vetoed" not in output.url:
                yield output
def scheduled(request):
    if "vetoed" in request.url:
        raise scrapy.exceptions.IgnoreRequest
""")

    crawl(site, env={"PYTHONPATH": "."}, **{place: {"veto.Veto": 500}})

    assert site.asked == ["/", "/a"]
