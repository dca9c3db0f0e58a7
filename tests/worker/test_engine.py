"""Scrapy's private API, as webcrawl/worker/glue/engine.py uses it, in a plain Scrapy crawl."""

import json

SPIDER = """
import asyncio, json, scrapy
from scrapy.core.scheduler import Scheduler
from scrapy.core.engine import ExecutionEngine
from webcrawl.worker.glue import engine

ExecutionEngine._SLOT_HEARTBEAT_INTERVAL = 3600  # so that only `wake` can end the wait
events = []

class Late(Scheduler):
    due = False

    def next_request(self):
        return super().next_request() if self.due else None

class Pipeline:
    async def process_item(self, item):
        await asyncio.sleep(0.1)
        events.append("item")
        return item

class Probe(scrapy.Spider):
    name = "probe"
    custom_settings = {"SCHEDULER": Late, "ITEM_PIPELINES": {Pipeline: 1}, "ADDONS": {}}

    async def start(self):
        engine.when_processed(self.crawler, lambda request: events.append(request.url))
        yield scrapy.Request("data:,one")
        asyncio.get_running_loop().call_later(0.2, self.come_due)

    def come_due(self):
        Late.due = True
        events.append(engine.is_closing(self.crawler))
        engine.wake(self.crawler)

    def parse(self, response):
        yield {}

    def closed(self, reason):
        print(json.dumps([*events, engine.is_closing(self.crawler)]))
"""


def test_waking_the_engine_and_learning_when_it_is_through(crawl):
    (crawl.directory / "probe.py").write_text(SPIDER)
    events = json.loads(crawl.command("scrapy", "runspider", "probe.py").wait().out)
    assert events == [False, "item", "data:,one", True]
