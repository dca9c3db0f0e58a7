"""The Scrapy project's settings. The add-on does the rest; docs/options.md has the reference."""

BOT_NAME = "webcrawl"
SPIDER_MODULES = ["webcrawl.spiders"]
COMMANDS_MODULE = "webcrawl.commands"
ADDONS = {"webcrawl.addon.Addon": 0}

ASYNCIO_EVENT_LOOP = "uvloop.Loop"
FEED_EXPORT_ENCODING = "utf-8"

# webcrawl's own progress is shown whatever this says. Set it to INFO or DEBUG for Scrapy's too.
LOG_LEVEL = "WARNING"

# For the commands that run without the add-on, such as `scrapy shell`.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
