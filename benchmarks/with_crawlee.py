"""Crawlee, following links and storing nothing. It runs in an environment of its own.

Usage: python with_crawlee.py LIST_OF_PAGES SEED...
"""

import asyncio
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient


async def main(*seeds: str) -> list[str]:
    pages = []
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(32, 32, desired_concurrency=32),
        respect_robots_txt_file=True,
        configure_logging=False,
        max_request_retries=0,
    )

    @crawler.router.default_handler
    async def follow(context: ParselCrawlingContext) -> None:
        if "text/html" in context.http_response.headers.get("content-type", ""):
            pages.append(context.request.url.partition("#")[0])
            await context.enqueue_links(strategy="same-hostname")

    await crawler.run(list(seeds))
    return pages


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n".join(asyncio.run(main(*sys.argv[2:]))))
