"""crawlberg, writing each page's Markdown to a file. It runs in an environment of its own.

Usage: python with_crawlberg.py FOLDER SEED...
"""

import asyncio
import sys
from pathlib import Path

import crawlberg


async def main(folder: Path, seeds: list[str]) -> None:
    config = crawlberg.CrawlConfig(
        max_depth=100,
        max_pages=100_000,
        max_concurrent=8,
        rate_limit_ms=0,
        stay_on_domain=True,
        respect_robots_txt=True,
        download_documents=False,
        ssrf=crawlberg.SsrfPolicy(deny_private=False),  # The manuals are on loopback.
    )
    engine, pages = crawlberg.create_engine(config), []
    for result in await asyncio.gather(*(crawlberg.crawl(engine, seed) for seed in seeds)):
        for page in result.pages:
            if page.status_code == 200 and "text/html" in page.content_type and page.markdown:
                (folder / f"{len(pages)}.md").write_text(page.markdown.content)
                pages.append(page.url.partition("#")[0])
    (folder / "pages.txt").write_text("\n".join(pages))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
