"""The assembled stack: a stock CrawlSpider, datasketch and warcio, put together the usual way.

Usage: python -m benchmarks.assembled WARC_FILE SEED...
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from datasketch import MinHash, MinHashLSH
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule
from warcio import StatusAndHeaders, WARCWriter

_VISIBLE_TEXT = "//body//text()[not(parent::script or parent::style)]"


class Assembled(CrawlSpider):
    name = "assembled"
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    def __init__(self, writer: WARCWriter, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.writer = writer
        self.index = MinHashLSH(threshold=0.8, num_perm=200)

    def parse_page(self, response: Response) -> Iterator[dict[str, Any]]:
        headers = StatusAndHeaders("200 OK", response.headers.to_tuple_list(), protocol="HTTP/1.1")
        record = self.writer.create_warc_record(
            response.url, "response", io.BytesIO(response.body), http_headers=headers
        )
        self.writer.write_record(record)
        if not isinstance(response, HtmlResponse):
            return
        words = " ".join(response.xpath(_VISIBLE_TEXT).getall()).lower().split()
        sketch = MinHash(num_perm=200)
        sketch.update_batch(" ".join(words[i : i + 4]).encode() for i in range(len(words) - 3))
        originals = self.index.query(sketch)
        if not originals and response.url not in self.index:
            self.index.insert(response.url, sketch)
        yield {"url": response.url, "duplicate_of": originals[:1]}


def main(warc: str, *seeds: str) -> None:
    process = AsyncCrawlerProcess(
        {
            "LOG_LEVEL": "ERROR",
            "ROBOTSTXT_OBEY": True,
            "CONCURRENT_REQUESTS": 32,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    with Path(warc).open("wb") as file:
        hosts = [urlsplit(seed).hostname for seed in seeds]
        process.crawl(Assembled, WARCWriter(file), start_urls=seeds, allowed_domains=hosts)
        process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
