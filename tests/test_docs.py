"""The reference names everything that there is."""

import pytest

from tests.support.crawling import ROOT
from webcrawl.analysis.export import FIELDS
from webcrawl.cli.main import cli
from webcrawl.options.arguments import OPTIONS
from webcrawl.options.tuning import SETTINGS
from webcrawl.outcomes import Outcome, Reason


@pytest.mark.parametrize(
    ("page", "mentions"),
    [
        ("options", [f"`{name}`" for name in [*OPTIONS, *SETTINGS]]),
        ("commands", [f"`{name}`" for name in [*FIELDS, *Outcome]]),
        ("commands", [f"`webcrawl {name}" for name in cli.commands]),
        ("commands", [f"| `{reason}` | {reason.meaning} |" for reason in Reason]),
    ],
    ids=["options", "fields", "commands", "reasons"],
)
def test_the_reference_is_whole(page, mentions):
    text = (ROOT / "docs" / f"{page}.md").read_text()
    assert [mention for mention in mentions if mention not in text] == []
