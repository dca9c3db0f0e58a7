"""An ordinary Scrapy project does the same with the add-on as without it."""

import gzip
import json
import re
import signal
import textwrap
from collections import Counter

import pytest
from scrapy.settings import default_settings

from tests.support.crawling import ROOT, TIMEOUT, wait_until
from tests.support.site import Raw, Reply, in_turn, links, plain, redirect
from webcrawl.worker.startup.differences import IDLE_FOR_SITE, IDLE_META, IDLE_SETTINGS

SETTINGS = """
SPIDER_MODULES = ["spiders"]
ROBOTSTXT_OBEY = True
DOWNLOAD_DELAY = 0
CONCURRENT_REQUESTS = 2
LOG_LEVEL = "WARNING"
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
ITEM_PIPELINES = {"scrapy.pipelines.files.FilesPipeline": 1}
WEBCRAWL_BACK_OFF = 0.01
"""
SPIDERS = '''
import asyncio, contextlib, scrapy
from scrapy.dupefilters import BaseDupeFilter
from scrapy.exceptions import StopDownload
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider

class Rules(CrawlSpider):
    name, start_urls = "rules", ["SITE/"]
    rules = [Rule(LinkExtractor(allow="/item"), "item", follow=True)]

    def item(self, response):
        """
        @url SITE/item/1
        @returns items 1 1
        """
        referer = response.request.headers.get("Referer", b"").decode()
        yield {"url": response.url, "text": response.css("p::text").get(), "from": referer}

class Sitemap(SitemapSpider):
    name, sitemap_urls = "sitemap", ["SITE/robots.txt"]

    def parse(self, response):
        yield {"url": response.url}

class Login(scrapy.Spider):
    name, start_urls = "login", ["SITE/login"]
    custom_settings = {"MEDIA_ALLOW_REDIRECTS": True}

    def parse(self, response):
        token = response.css("input::attr(value)").get()
        yield scrapy.Request(response.url, self.inside, "POST", body=f"token={token}")

    def inside(self, response):
        for href in response.css("a::attr(href)").getall():
            yield {"file_urls": [response.urljoin(href)]}

class ByFolder(BaseDupeFilter):
    seen = set()

    def request_seen(self, request):
        folder = request.url.rpartition("/")[0]
        return folder in self.seen or self.seen.add(folder)

class Filtered(scrapy.Spider):
    name, custom_settings = "filtered", {"DUPEFILTER_CLASS": ByFolder, "REDIRECT_ENABLED": False}
    handle_httpstatus_list = [302]

    async def start(self):
        for target in ("/item/1", "/item/2", "/files/moved"):
            yield scrapy.Request("SITE" + target)

    def parse(self, response):
        yield {"url": response.url, "status": response.status}

class Knobs(scrapy.Spider):
    name = "knobs"
    custom_settings = {"RETRY_HTTP_CODES": [418], "DOWNLOAD_BIND_ADDRESS": "127.0.0.9"}

    @classmethod
    def from_crawler(cls, crawler):
        spider = super().from_crawler(crawler)
        for name in ("headers_received", "bytes_received", "robots_parsed"):
            crawler.signals.connect(getattr(spider, name), getattr(scrapy.signals, name))
        return spider

    def headers_received(self, headers, request):
        if request.url.endswith("?head"):
            raise StopDownload(fail=False)

    def bytes_received(self, data, request):
        if request.url.endswith("?bytes"):
            raise StopDownload

    def robots_parsed(self, robotparser):
        self.is_barred = not robotparser.allowed("SITE/files/barred", "*")

    async def start(self):
        metas = {"/item/1?small": {"download_maxsize": 10}}
        metas["/cut?kept"] = {"download_fail_on_dataloss": False}
        for target in ("/teapot", "/broken", "/cut", "/item/1?head", "/item/1?bytes", *metas):
            yield scrapy.Request("SITE" + target, errback=self.failed, meta=metas.get(target))

    def parse(self, response):
        retries = response.meta.get("retry_times")
        yield {"url": response.url, "was": [response.flags, response.text, retries, self.is_barred]}

    def failed(self, failure):
        yield {"url": failure.request.url, "error": failure.type.__name__}

class Token:
    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_request(self, request):
        if request.url.endswith("/item/1"):
            await self.crawler.engine.download_async(scrapy.Request("SITE/item/token"))

class Waits(scrapy.Spider):
    name, start_urls = "waits", ["SITE/item/1"]
    custom_settings = {"DOWNLOADER_MIDDLEWARES": {Token: 543}, "DOWNLOAD_DELAY": 0.2}

    async def parse(self, response):
        download = self.crawler.engine.download_async
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(download(scrapy.Request("SITE/item/given-up")), 0.01)
        secret = {"headers": {"X-Api-Key": "hunter2"}, "body": "hunter2"}
        await download(scrapy.Request("SITE/away", method="POST", **secret))
        yield {"file_urls": ["SITE/busy", "SITE/item/after"]}

class Posts(scrapy.Spider):
    name, custom_settings = "posts", {"RETRY_PRIORITY_ADJUST": 5}

    async def start(self):
        yield scrapy.Request("SITE/", meta={"dont_obey_robotstxt": True})

    def parse(self, response):
        for target, meta in (("/once", {"max_retry_times": 0}), ("/twice", {"max_retry_times": 1})):
            yield response.follow(target, method="POST", meta=meta)
'''


def shop(serve, **where):
    def for_members(reply):
        return lambda hit: (
            reply if "user=ann" in hit.headers.get("cookie", "") else Reply(status=403)
        )

    def otherwise(hit):
        if hit.target.startswith("/item"):
            return f"<p>{hit.target}</p>{links(*['/item/3'] * hit.target.endswith('/2'))}"
        return (
            Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf")
            if "/cut" in hit.target
            else None
        )

    files = [f"/files/{name}" for name in ("private", "flaky", "packed", "moved", "barred", "lost")]
    site = serve({}, otherwise, **where)
    listed = "".join(f"<url><loc>{site.url(f'/item/{n}')}</loc></url>" for n in (7, 8))
    twins = ("/item?session_id=A1b", "/item?session_id=B2c", "/item?utm_source=a", "/item")
    site.pages |= {
        "/robots.txt": plain(
            f"User-agent: *\nDisallow: /files/barred\nSitemap: {site.url('/s.gz')}"
        ),
        "/s.gz": Reply(
            gzip.compress(f"<urlset>{listed}</urlset>".encode()), type="application/gzip"
        ),
        "/": links("/item/1", "/item/2", *twins),
        "/login": lambda hit: (
            redirect("/inside", Set_Cookie="user=ann")
            if hit.body == b"token=t"
            else "<input value=t>"
        ),
        "/inside": for_members(links(*files)),
        "/files/private": for_members(plain("private")),
        "/files/flaky": lambda hit: (
            plain("flaky") if len(site.hits(hit.target)) % 2 == 0 else Reply(status=500)
        ),
        "/files/packed": Reply(gzip.compress(b"packed"), headers={"Content-Encoding": "gzip"}),
        "/files/moved": redirect("/files/private?moved"),
        "/files/private?moved": for_members(plain("moved")),
        "/files/barred": plain("barred"),
        "/teapot": lambda hit: "tea" if len(site.hits(hit.target)) % 2 == 0 else Reply(status=418),
        "/broken": Reply(status=500),
    }
    return site


class Project:
    def __init__(self, crawl, site, *, with_addon):
        self.crawl, self.folder = crawl, crawl.directory
        addon = 'ADDONS = {"webcrawl.addon.Addon": 0}' * with_addon
        (self.folder / "options.py").write_text(f"{SETTINGS}FILES_STORE = 'files'\n{addon}")
        (self.folder / "spiders.py").write_text(
            textwrap.dedent(SPIDERS.replace("SITE", site.url("")))
        )

    def start(self, *words):
        env = {"SCRAPY_SETTINGS_MODULE": "options", "PYTHONPATH": str(self.folder)}
        return self.crawl.command("scrapy", *words, env=env)

    def items(self, spider, *more):
        process = self.start("crawl", spider, "-O", "items.json", "-s", "JOBDIR=job", *more)
        assert process.popen.wait(TIMEOUT) == 0, process.err
        return sorted(json.loads((self.folder / "items.json").read_text()), key=str)

    @property
    def files(self):
        return sorted(path.read_text() for path in self.folder.glob("files/full/*"))


@pytest.mark.parametrize(
    ("spider", "count"), [("rules", 7), ("sitemap", 2), ("login", 6), ("filtered", 2), ("knobs", 7)]
)
def test_the_items_are_the_same(serve, new_crawl, spider, count):
    site = shop(serve)
    without, with_ = (Project(new_crawl(), site, with_addon=is_on) for is_on in (False, True))

    expected = without.items(spider)
    plain_scrapys, site.log, site.peers = site.asked, [], set()

    assert with_.items(spider) == expected
    assert len(expected) == count
    ours, theirs = Counter(site.asked), Counter(plain_scrapys)
    assert (ours.keys(), ours - theirs) == (theirs.keys(), Counter())
    # Now and then, plain Scrapy asks twice for a URL whose download is stopped.
    assert (theirs - ours).keys() <= {"/item/1?bytes", "/item/1?head"}
    assert with_.files == (["flaky", "moved", "packed", "private"] if spider == "login" else [])
    assert (site.peers == {"127.0.0.9"}) is (spider == "knobs")


def test_files_keep_the_delay_and_outlast_ctrl_c(serve, crawl):
    site = shop(serve)
    project, is_released = Project(crawl, site, with_addon=True), False
    site.pages["/files/private"] = Reply("private", until=lambda: is_released)
    process = project.start("crawl", "login", "-s", "JOBDIR=job", "-s", "DOWNLOAD_DELAY=0.05")
    wait_until(lambda: site.hits("/files/private"))
    process.popen.send_signal(signal.SIGINT)
    assert process.popen.wait(TIMEOUT) == 0
    is_released, site.log = True, []

    project.items("login", "-s", "DOWNLOAD_DELAY=0.05")

    items = map(json.loads, crawl.webcrawl("export", "--items").out.splitlines())
    assert sum(len(item["files"]) for item in items) == len(project.files) == 4
    assert min(site.gaps) >= 0.05
    assert crawl.response(site.url("/files/private")).body == b"private"


def test_requests_that_bypass_the_scheduler_neither_hang_nor_leak(serve, any_crawl):
    site, other = shop(serve), serve({"/": "there"})
    site.pages["/away"] = redirect(other.url(), 303)
    site.pages["/busy"] = Reply(status=429, headers={"Retry-After": "86400"})
    settings = {
        "WEBCRAWL_ALLOW_NETWORKS": other.address,
        "REDIS_URL": any_crawl.defaults.get("REDIS_URL", ""),
    }
    words = [word for name, value in settings.items() for word in ("-s", f"{name}={value}")]

    [item] = Project(any_crawl, site, with_addon=True).items("waits", *words)

    assert "/busy" not in str(item["files"])
    assert {"/item/token", "/item/1", "/away", "/busy"} <= set(site.asked)
    assert "x-api-key" not in other.hits("/")[0].headers
    assert not any_crawl.holds("hunter2")


def test_a_post_is_sent_once_unless_the_spider_asks_and_what_is_ignored_is_named(serve, crawl):
    site = serve({"/": "home", "/once": Raw(b""), "/twice": in_turn(Raw(b""), Reply(status=404))})
    ended = Project(crawl, site, with_addon=True).start("crawl", "posts").wait()
    assert sorted(site.asked) == ["/", "/once", "/twice", "/twice"]
    ignored = re.findall(r"(\S+) is ignored", ended.err)
    assert ignored == ["RETRY_PRIORITY_ADJUST", "meta['dont_obey_robotstxt']"]


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["fetch", "URL"], "<p>/item/1</p>"),
        (["shell", "URL", "-c", "response.css('p::text').get()"], "/item/1"),
        (["parse", "URL", "--spider", "rules", "-c", "item"], "'text': '/item/1'"),
        (["check", "rules"], "Ran 1 contract"),
    ],
)
def test_scrapys_other_commands(serve, crawl, words, shown):
    project = Project(crawl, site := shop(serve), with_addon=True)
    ended = project.start(*(word.replace("URL", site.url("/item/1")) for word in words))
    assert ended.popen.wait(TIMEOUT) == 0
    assert shown in re.sub(r"\x1b\[[\d;]*m", "", ended.out + ended.err)


# These belong to parts of Scrapy that the add-on leaves as they are.
UNTOUCHED = """ADDONS ASYNCIO AUTOTHROTTLE AWS BOT CLOSESPIDER COMMANDS CRAWLSPIDER DEFAULT
    DOWNLOADER_MIDDLEWARES DOWNLOAD_SLOTS EDITOR EXTENSIONS FEED FILES FORCE GCS HTTPCACHE IMAGES
    ITEM LOG MAIL MEM NEWSPIDER PERIODIC REACTOR REMOTE SPIDER STATS TELNET TEMPLATES
    TWISTED_REACTOR WARN""".split()


def test_every_setting_of_scrapys_is_untouched_honoured_or_named():
    source = "".join(path.read_text() for path in (ROOT / "webcrawl").rglob("*.py"))
    names = [name for name in dir(default_settings) if name.isupper() and name[0] != "_"]
    rest = {name for name in names if not name.startswith(tuple(UNTOUCHED))}
    rest -= {*IDLE_SETTINGS, *IDLE_FOR_SITE, "DOWNLOADER", "DOWNLOAD_HANDLERS_BASE"}
    assert sorted(name for name in rest if f'"{name}"' not in source) == []
    manual = (ROOT / "docs/scrapy.md").read_text()
    assert [n for n in (*IDLE_SETTINGS, *IDLE_FOR_SITE, *IDLE_META) if f"`{n}`" not in manual] == []
