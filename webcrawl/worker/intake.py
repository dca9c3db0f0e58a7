"""Seeds that reach a crawl after its start: by the feed, a control, or a worker that joins."""

import json
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from webcrawl.core.saving import save
from webcrawl.frontier.contract import State, Store
from webcrawl.frontier.host import TRUSTED_KEY
from webcrawl.options.hosts import HostOptions
from webcrawl.policy.entry import Entry
from webcrawl.policy.politeness.failures import OUTAGE_KEY
from webcrawl.policy.politeness.robots import ROBOTS_KEY
from webcrawl.repository.agreement import share_seeds
from webcrawl.repository.job import Job
from webcrawl.urls.resolve import host_of, origin_of, without_www
from webcrawl.urls.seeds import Seeds
from webcrawl.worker.plan import Plan


def inject(
    store: Store, plan: Plan, seeds: Sequence[Entry], untrusted: Container[str] = ()
) -> None:
    """Queue seeds that other workers do not know, each with its scope and its host's trust."""
    states: dict[str, State] = {}
    for seed in (seed for seed in seeds if seed.url not in untrusted):
        bare = without_www(seed.host)
        states |= {host: {TRUSTED_KEY: "true"} for host in (bare, f"www.{bare}")}
        states[seed.host][OUTAGE_KEY + origin_of(seed.key)] = ""
    store.set_host_state(states)
    store.add([plan.ordering.queued(plan.admission.with_own_scope(seed)) for seed in seeds])


def add_seeds(store: Store, job: Job, plan: Plan, urls: Sequence[str], *, trusted: bool) -> None:
    """Make URLs seeds of the job, as if they had been given at its start."""
    manifest, origins = plan.manifest, set(map(origin_of, urls))
    urls = list(map(plan.hosts.as_crawled, urls))
    if not manifest.own_spider:  # A user's own spider decides its scope itself.
        # Their robots.txt may have been read for an asset, with no regard to its sitemaps.
        unread = (origin for origin in origins if not plan.admission.reaches(origin))
        store.set_host_state({host_of(f"{one}/"): {ROBOTS_KEY + one: ""} for one in unread})
        known = set(manifest.seeds)
        new = [url for url in urls if url not in known]
        manifest.found.extend(() if trusted else new)
        manifest.seeds.extend(new)
        plan.admission.widen(new)
        job.save(replace(job.manifest(), seeds=manifest.seeds, found=manifest.found))
        if manifest.redis_url:
            share_seeds(store, urls, set(urls).intersection(manifest.found))
    inject(store, plan, list(map(Entry.of, urls)), () if trusted else set(urls))


def parse_line(line: str, hosts: HostOptions) -> Entry:
    """Parse a URL, or scrapy-redis's JSON object with a url, method, meta and form fields."""
    fields: dict[str, Any] = json.loads(line) if line.lstrip().startswith("{") else {"url": line}
    found = Seeds()
    if not found.add(str(fields.pop("url", "")).encode().decode()):
        raise ValueError("it names no http or https URL")
    if found.credentials:
        raise ValueError("a password belongs in WEBCRAWL_CREDENTIALS")
    url, method = hosts.as_crawled(found.urls[0]), str(fields.pop("method", "GET")).upper()
    if not (method.isascii() and method.isalpha()):
        raise ValueError("its method is none of HTTP's")
    request: dict[str, Any] = {} if method == "GET" else {"method": method}
    if meta := fields.pop("meta", None):
        if not isinstance(meta, dict):
            raise ValueError("its meta is no object")
        request["meta"] = save(meta, "meta")
    fields = {name: value for name, value in fields.items() if value is not None}
    if fields and method == "POST":
        request["body"] = urlencode(fields, doseq=True)
        request["headers"] = {"Content-Type": ["application/x-www-form-urlencoded"]}
    elif fields:
        url = f"{url}{'&' if '?' in url else '?'}{urlencode(fields, doseq=True)}"
    return Entry.of(url, request=request or None)
