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


def launch_follower(leaders: Mapping[str, tuple[object, int]], own: Mapping[str, object]) -> None:
    """Run `scrapy crawl site` in the leader's project, with settings that no command line shows."""
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", SETTINGS_MODULE)
    from scrapy.cmdline import execute
    from scrapy.utils.project import get_project_settings

    settings = get_project_settings()
    for name, (value, priority) in leaders.items():
        settings.set(name, value, priority)
    settings.setdict({**own, "COMMANDS_MODULE": "webcrawl.commands"}, priority="cmdline")
    execute(["scrapy", "crawl", "site"], settings)
