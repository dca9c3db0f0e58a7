"""The process in which the dashboard makes a report or updates the search index.

It reads a JSON object from standard input, since other users can read a command line and the
settings may hold a password. Its remarks, or the error that ends it, go to standard error.
"""

import json
import math
import sqlite3
import sys
from pathlib import Path

from webcrawl.core.errors import UserError
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.results.meter import Meter
from webcrawl.results.query import Query, open_job
from webcrawl.results.reports.registry import REPORTS
from webcrawl.results.search.index import Index


def run(job: str, settings: dict[str, str], report: str = "", output: str = "") -> None:
    """Write the named report to `output` as JSON. Without a report, update the search index."""
    query = Query(open_job(Path(job)), settings, "json", Path(output), Meter(delay=math.inf))
    if report:
        REPORTS[report].run(query, **REPORTS[report].dashboard_options())
    else:
        Index(query.job, query.catalogue, query.meter)


if __name__ == "__main__":
    try:
        run(**json.load(sys.stdin))
    except UserError as error:
        sys.exit(str(error))
    except (sqlite3.DatabaseError, StoreUnavailableError) as error:
        sys.exit(f"The job could not be read: {error}.")
