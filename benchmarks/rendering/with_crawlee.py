"""Crawlee's PlaywrightCrawler, following links and saving texts. It has its own environment.

Usage: python with_crawlee.py JSON_FILE BROWSER TABS CONTENT_SELECTOR SEED
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from crawlee import ConcurrencySettings, RequestOptions
from crawlee.crawlers import PlaywrightCrawler, PlaywrightCrawlingContext
from crawlee.storage_clients import MemoryStorageClient


def keep_routes(request: RequestOptions) -> RequestOptions:
    """Keep a fragment that is a route, but not docsify's `?id=`, which names a heading."""
    if "#/" in request["url"]:
        request["url"] = request["url"].partition("?id=")[0]
        request["keep_url_fragment"] = True
    return request


async def main(browser: str, tabs: int, content: str, seed: str) -> dict[str, str]:
    texts = {}
    crawler = PlaywrightCrawler(
        # Root cannot have a sandbox, and webcrawl follows the same rule.
        browser_launch_options={"executable_path": browser, "chromium_sandbox": os.geteuid() != 0},
        fingerprint_generator=None,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(tabs, tabs, desired_concurrency=tabs),
        respect_robots_txt_file=True,
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def follow(context: PlaywrightCrawlingContext) -> None:
        await context.page.wait_for_selector(content)
        texts[context.page.url] = await context.page.inner_text("body")
        await context.enqueue_links(transform_request_function=keep_routes)

    if failures := (await crawler.run([seed])).requests_failed:
        sys.exit(f"Crawlee gave up on {failures} pages, so its figures would not be fair.")
    return texts


if __name__ == "__main__":
    saved, browser, tabs, content, seed = sys.argv[1:]
    Path(saved).write_text(json.dumps(asyncio.run(main(browser, int(tabs), content, seed))))
