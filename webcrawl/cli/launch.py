"""The start of `scrapy crawl` from the `webcrawl` command."""

import os
from collections.abc import Mapping

SETTINGS_MODULE = "webcrawl.settings"


def launch(arguments: Mapping[str, str], settings: Mapping[str, str]) -> None:
    """Run `scrapy crawl site` in this process, from any directory, and exit with its status."""
    os.environ["SCRAPY_SETTINGS_MODULE"] = SETTINGS_MODULE
    from scrapy.cmdline import execute  # It is slow to import, and only a crawl needs it.

    argv = ["scrapy", "crawl", "site"]
    for flag, pairs in (("-a", arguments), ("-s", settings)):
        argv += [word for name, value in pairs.items() for word in (flag, f"{name}={value}")]
    execute(argv)
