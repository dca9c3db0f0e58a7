"""The embedded duplicate index, while its rows move from memory to the disk."""

import random

from webcrawl.core.database import Database
from webcrawl.frontier.sqlite.index import SqliteIndex
from webcrawl.policy.duplicates.index import Original
from webcrawl.policy.duplicates.signature import Signature


def test_every_page_is_found_under_every_token_through_sweeps_and_restarts(tmp_path):
    chance, pages = random.Random(1), []
    for _ in range(4):
        db = Database(tmp_path / "index")
        db.create("webcrawl.frontier.sqlite", "schema.sql")
        index = SqliteIndex(db, most_fresh=100)
        for _ in range(75):
            body, text, *bands = (chance.getrandbits(64) - 2**63 for _ in range(10))
            pages.append(Original(len(pages), "http://a.test/", Signature(body, text, b"", bands)))
            index.file(pages[-1:])

        wanted = {token: [page.id] for page in pages for token in page.signature.tokens}
        found = index.candidates(wanted)
        assert {token: [page.id for page in filed] for token, filed in found.items()} == wanted
        assert db.value("SELECT count(*) FROM filings") < 50
        db.close()
