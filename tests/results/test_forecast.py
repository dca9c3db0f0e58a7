"""The end of a crawl, as its rate, its hosts and its budgets foretell it."""

from types import SimpleNamespace

import pytest

from webcrawl.frontier.contract import Tally
from webcrawl.frontier.runs import Run
from webcrawl.options.arguments import Options
from webcrawl.results.forecast import Queue, forecast

QUICK, SLOW = Queue("quick", 900, 0.1), Queue("slow", 100, 8.0)


@pytest.mark.parametrize(
    ("options", "queues", "seconds", "budget", "slowest"),
    [
        ({}, [], 100, None, None),
        ({}, [QUICK, SLOW], 800, None, SLOW),
        ({"max_pages": 340}, [QUICK, SLOW], 24, "max_pages", None),
        ({"max_pages": 1050}, [QUICK, SLOW], 400, "max_pages", None),
        ({"max_pages": 5000}, [QUICK, SLOW], 800, None, SLOW),
        ({"max_bytes": 1500}, [QUICK, SLOW], 5, "max_bytes", None),
        ({"max_time": 60}, [QUICK, SLOW], 50, "max_time", None),
    ],
)
def test_a_thousand_urls_at_ten_a_second(options, queues, seconds, budget, slowest):
    status = SimpleNamespace(tally=Tally(queued=1000, pages=100, size=1000), run=Run(), seconds=10)
    end = forecast(status, Options(**options), queues, 10.0)
    assert end == (pytest.approx(seconds), budget, slowest)
