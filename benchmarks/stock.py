"""A stock Scrapy spider that follows links with a delay of 1 s, on scrapy-redis if given a URL.

Usage: python -m benchmarks.stock SEED_FILE [REDIS_URL]
"""

import secrets
import sys
from collections.abc import Iterator
from pathlib import Path

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response


class Stock(Spider):
    name = f"stock-{secrets.token_hex(4)}"

    def parse(self, response: Response) -> Iterator[Request]:
        yield from response.follow_all(css="a")


def main(seed_file: str, redis: str | None = None) -> None:
    settings = {
        "LOG_LEVEL": "ERROR",
        "ROBOTSTXT_OBEY": True,
        "CONCURRENT_REQUESTS": 256,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "DOWNLOAD_DELAY": 1,
        "DOWNLOAD_DELAY_JITTER": 0,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    if redis:
        settings["REDIS_URL"] = redis
        settings["SCHEDULER"] = "scrapy_redis.scheduler.Scheduler"
        settings["DUPEFILTER_CLASS"] = "scrapy_redis.dupefilter.RFPDupeFilter"
    process = AsyncCrawlerProcess(settings)
    process.crawl(Stock, start_urls=Path(seed_file).read_text().split())
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
