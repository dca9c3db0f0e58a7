"""The reference names everything that there is."""

import re

import pytest

from tests.support.crawling import ROOT
from webcrawl.cli.main import cli
from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.options.arguments import OPTIONS
from webcrawl.options.tuning import SETTINGS
from webcrawl.repository.page import FIELDS
from webcrawl.results.audit.checks import Check


@pytest.mark.parametrize(
    ("page", "mentions"),
    [
        ("options", [f"`{name}`" for name in [*OPTIONS, *SETTINGS]]),
        ("commands", [f"`{name}`" for name in [*FIELDS, *Outcome]]),
        ("commands", [f"`webcrawl {name}" for name in cli.commands]),
        ("commands", [f"`{name}`" for name in cli.commands["report"].commands]),
        ("audits", [f"| `{check}` | {check.severity} |" for check in Check]),
        ("commands", [f"| `{reason}` | {reason.meaning} |" for reason in Reason]),
    ],
    ids=["options", "fields", "commands", "reports", "checks", "reasons"],
)
def test_the_reference_is_whole(page, mentions):
    text = (ROOT / "docs" / f"{page}.md").read_text()
    assert [mention for mention in mentions if mention not in text] == []


def flags_of(command):
    names = (max(one.opts + one.secondary_opts, key=len) for one in command.params)
    yield from (name for name in names if name.startswith("-"))
    for part in getattr(command, "commands", {}).values():
        yield from flags_of(part)


def test_every_flag_is_in_the_docs():
    text = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    arguments = {f"--{no}{name.replace('_', '-')}" for name in OPTIONS for no in ("", "no-")}
    assert {flag for flag in {*flags_of(cli)} - arguments if flag not in text} == set()


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, place in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if place else [""]
            names = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
            assert place in names, (page, path, place)
