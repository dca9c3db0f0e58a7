"""The table of export fields, and the item that is made from a visit."""

from dataclasses import asdict, fields

from webcrawl.core.outcomes import Outcome, Reason
from webcrawl.documents.model import Document
from webcrawl.policy.entry import Entry
from webcrawl.repository.page import FIELDS, exported, page_of
from webcrawl.repository.visit import Visit


def test_every_field_has_a_source():
    attributes = {field.name for source in (Visit, Document) for field in fields(source)}
    assert set(FIELDS) - attributes == {"url", "depth", "parent", "fetched_at"}


def test_a_page_holds_the_plain_values_of_its_visit():
    entry = Entry("http://a.test/b", "http://a.test/b", 1, "http://a.test/")
    visit = Visit(entry, 0, Outcome.STORED, Reason.NOARCHIVE, status=200, title="B")

    page = page_of(visit, {"price": 3})

    assert {name: value for name, value in asdict(page).items() if value is not None} == {
        "url": "http://a.test/b",
        "outcome": "stored",
        "status": 200,
        "depth": 1,
        "parent": "http://a.test/",
        "fetched_at": "1970-01-01T00:00:00.000000Z",
        "title": "B",
        "reason": "noarchive",
        "fields": {"price": 3},
    }
    assert type(page.outcome) is type(page.reason) is str


def test_an_exported_row_has_every_field_in_order_and_no_other():
    row = exported({"key": "k", "fields": '{"price": 3}', "url": "http://a.test/"})
    assert tuple(row) == FIELDS
    assert (row["url"], row["fields"], row["status"]) == ("http://a.test/", {"price": 3}, None)
