"""What an order or a topic needs before a crawl can start."""

from dataclasses import replace
from pathlib import Path

from scrapy.settings import Settings

from webcrawl.core.errors import UserError
from webcrawl.fetch.search_engine import SearchEngine
from webcrawl.frontier.contract import Store
from webcrawl.options.choice import order_named
from webcrawl.orders import ORDERS
from webcrawl.worker.ordering.focus import read_classifier
from webcrawl.worker.ordering.reordering import order_on_record
from webcrawl.worker.plan import Plan


def check_order(plan: Plan, fleet: Store | None) -> None:
    """Raise UserError now for an order that would fail once the job has been written."""
    if plan.options.is_focused and plan.manifest.own_spider:
        raise UserError("A topic needs the `site` spider, or a subclass of it.")
    if plan.tuning.classifier and not plan.resumed:
        if not plan.options.is_focused:
            raise UserError("WEBCRAWL_CLASSIFIER needs a topic, or examples, to judge pages by.")
        read_classifier(Path(plan.tuning.classifier))
    order_named(plan.order_name, plan.tuning)
    name = order_on_record(fleet) if fleet and not plan.resumed else plan.order_name
    if name not in (*ORDERS, plan.order_name):
        raise UserError(f"This crawl has an order of its own. Add -s WEBCRAWL_ORDER={name}")


def with_found_seeds(plan: Plan, settings: Settings) -> Plan:
    """Return the plan with seeds if it has none, from a search for its topic or its examples."""
    url, topic, tuning = plan.tuning.searxng_url, plan.options.topic, plan.tuning
    if plan.manifest.seeds:
        return plan
    if not (url and topic):
        return replace(plan, manifest=replace(plan.manifest, seeds=plan.manifest.named_urls))
    agent = settings["USER_AGENT"] if settings.getpriority("USER_AGENT") else tuning.user_agent
    login = {name.decode(): value.decode() for name, value in plan.logins.fields_for(url)}
    engine = SearchEngine(url, {"User-Agent": agent, **login}, tuning.ca_file)
    found = engine.results(topic, tuning.searxng_results, plan.options.delay)
    return replace(plan, manifest=replace(plan.manifest, seeds=found, found=found))
