"""The process in which the dashboard makes a report or an audit, or updates the search index.

It reads a JSON object from standard input, since other users can read a command line and the
settings may hold a password. Its remarks, or the error that ends it, go to standard error.
"""

import json
import math
import sqlite3
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from webcrawl.core.errors import UserError
from webcrawl.dashboard.row_store import write_rows
from webcrawl.frontier.contract import StoreUnavailableError
from webcrawl.results.meter import Meter
from webcrawl.results.query import Query, open_job
from webcrawl.results.reports.registry import WITH_AUDIT


def run(job: str, settings: dict[str, str], report: str = "", output: str = "") -> None:
    """Write the named report's rows to `output`. Without a report, update the search index."""
    query = Query(open_job(Path(job)), settings, "json", meter=Meter(delay=math.inf))
    if not report:
        from webcrawl.results.search.index import Index

        Index.up_to_date(query.job, query.catalogue, query.meter)
        return
    with TemporaryDirectory() as folder:
        query.output, entry = Path(folder, "rows.json"), WITH_AUDIT[report]
        entry.run(query, **entry.dashboard_options())
        with query.output.open(encoding="utf-8") as file:  # It has one row on each line.
            rows = (json.loads(line.rstrip(",\n")) for line in file if line.startswith("{"))
            write_rows(Path(output), rows, entry.grouped_by)


if __name__ == "__main__":
    try:
        run(**json.load(sys.stdin))
    except UserError as error:
        sys.exit(str(error))
    except (sqlite3.DatabaseError, StoreUnavailableError) as error:
        sys.exit(f"The job could not be read: {error}.")
