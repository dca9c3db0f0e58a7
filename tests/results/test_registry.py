"""The registry of reports."""

import inspect
import pkgutil

import pytest

from webcrawl.cli.main import cli
from webcrawl.results.reports.registry import REPORTS


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_takes_exactly_its_options(name):
    report = REPORTS[name]
    parameters = inspect.signature(pkgutil.resolve_name(report.function)).parameters
    assert set(parameters) == {"query", *report.dashboard_options()}


def test_every_report_is_a_command():
    assert {"rank", *cli.commands["report"].commands} == set(REPORTS)
