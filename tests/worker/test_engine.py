"""Scrapy's private API, as webcrawl/worker/glue/engine.py uses it, in a plain Scrapy crawl."""

import ast
import json
import re

from tests.support.crawling import ROOT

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
        events.append(self.crawler.engine.needs_backout())
        engine.wake(self.crawler)

    def parse(self, response):
        yield {}

    def closed(self, reason):
        print(json.dumps([*events, self.crawler.engine.needs_backout()]))
"""


def test_waking_the_engine_and_learning_when_it_is_through(crawl):
    (crawl.directory / "probe.py").write_text(SPIDER)
    events = json.loads(crawl.command("scrapy", "runspider", "probe.py").wait().out)
    assert events == [False, "item", "data:,one", True]


def test_these_are_all_the_private_names_that_are_used():
    """The test above shows that they work."""
    used = {}
    for path in (ROOT / "webcrawl").rglob("*.py"):
        tree = ast.parse(source := path.read_text())
        for node in ast.walk(tree) if "from scrapy" in source else ():
            if isinstance(node, ast.Attribute) and re.match(
                r"_(?!_|replace|make|asdict)", node.attr
            ):
                is_ours = ast.unparse(node.value) in ("self", "cls", "super()")
                used.setdefault(path.name, set()).update(() if is_ours else [node.attr])
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("scrapy"):
                assert "._" not in node.module
                assert not [name for name in node.names if name.name.startswith("_")]
    assert {name: found for name, found in used.items() if found} == {"engine.py": {"_slot"}}
    source = (ROOT / "webcrawl/worker/glue/engine.py").read_text()
    assert set(re.findall(r"\bslot\.(\w+)", source)) == {"nextcall", "remove_request"}
