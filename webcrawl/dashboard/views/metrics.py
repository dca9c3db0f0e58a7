"""The metrics for Prometheus."""

from collections import Counter
from collections.abc import Iterator, Mapping

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from webcrawl.dashboard.views.overview import current_status

routes = Blueprint("metrics", __name__)


class _Job(Collector):
    def collect(self) -> Iterator[Metric]:
        status = current_status()
        tally, archived = status.tally, status.catalogue.archive_size()
        yield _gauge("frontier_up", "Whether the frontier answers", tally is not None)
        yield _gauge("running", "Whether any worker is running", status.is_at_work)
        yield _gauge("paused", "Whether the controls have paused the crawl", status.controls.paused)
        yield _gauge("archive_bytes", "The WARC files of this directory", archived)
        yield _gauge("run", "The number of the latest run", status.run.number)
        yield _by("outcome", "urls", "The URLs of this directory", status.outcomes)
        if tally is None:
            return
        yield CounterMetricFamily("webcrawl_pages", "New pages, of all workers", tally.pages)
        yield CounterMetricFamily("webcrawl_body_bytes", "Bytes fetched by all workers", tally.size)
        yield _gauge("queued", "URLs that are still to be fetched", status.queued)
        yield _gauge("leased", "URLs that workers have in hand", tally.leased)
        yield _gauge("hosts", "Hosts that have had a URL queued", tally.hosts)
        yield _by("reason", "refused", "URLs that were refused", status.refusals)
        yield _by("reason", "waiting", "URLs that need a resume", status.waiting)
        warned = sum((Counter({one.name: one.count}) for one in status.warnings), Counter[str]())
        yield _by("name", "warnings", "URLs that a warning covers", warned)
        yield _by("change", "run_visits", "What the latest run found here", status.findings)
        held = len(status.held_back)
        yield _gauge("workers_held_back", "Workers that wait for the shared storage", held)
        yield _by("state", "workers", "A fleet's workers", Counter(s for _, s in status.workers))


def _gauge(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"webcrawl_{name}", about, value)


def _by(label: str, name: str, about: str, counts: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(f"webcrawl_{name}", about, labels=[label])
    for value, count in counts.items():
        family.add_metric([value], count)
    return family


@routes.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(_Job()), content_type=CONTENT_TYPE_LATEST)
