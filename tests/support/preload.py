"""What the process that crawls are forked from does once, so that no crawl has to."""

import gc
import importlib
import pkgutil

from webcrawl.documents.content.network import shipped
from webcrawl.fetch.messages import Head
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.worker.parsing.helper import perform
from webcrawl.worker.parsing.messages import Task

_PACKAGES = (
    *("webcrawl.middlewares", "webcrawl.extensions", "webcrawl.pipelines"),
    *("scrapy.commands", "scrapy.downloadermiddlewares"),
)
_MODULES = (
    *("scrapy.cmdline", "scrapy.core.engine", "scrapy.core.downloader", "scrapy.resolver"),
    *("scrapy.spiders", "twisted.web.client", "twisted.internet.asyncioreactor"),
    *("uvloop", "ada_url", "protego", "redis", "scrapy_redis.connection", "chardet"),
    *("webcrawl.addon", "webcrawl.scheduler", "webcrawl.spiders.site", "webcrawl.cli.main"),
    *("webcrawl.worker.glue.handler", "webcrawl.frontier.redis.store", "tests.support.crawling"),
)

for package in map(importlib.import_module, _PACKAGES):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
for name in _MODULES:
    importlib.import_module(name)

# Reading a page loads the model of languages and the tables for sketches.
_url, _head = "http://127.0.0.1/", Head.parse(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
perform(
    Task(_url, _head, b"<p>" + b"These are some words. " * 40, _url, False, Similarity(), 10**6, 60)
)
shipped()
gc.freeze()  # A collection would otherwise copy all of this memory into each fork.
