"""An ordinary Scrapy project. The ADDONS line is all that it has to do with webcrawl."""

ADDONS = {"webcrawl.addon.Addon": 0}

BOT_NAME = "bookshop"
SPIDER_MODULES = ["bookshop.spiders"]
DOWNLOAD_DELAY = 1
LOG_LEVEL = "WARNING"
