import hashlib
import random

import pytest

from tests.support.site import prose
from webcrawl.duplicates.index import Judge, Original
from webcrawl.duplicates.shingles import words
from webcrawl.duplicates.signature import Likeness
from webcrawl.duplicates.sketch import sign
from webcrawl.frontier.sqlite import SqliteStore


@pytest.fixture
def judge(tmp_path):
    return Judge(SqliteStore(tmp_path / "frontier").index, Likeness.threshold)


def page(id_, text, body=None):
    return Original(
        id_, f"url {id_}", sign(body or f"<p id={id_}>{text}".encode(), text, Likeness())
    )


def originals(judge, *pages):
    return [match and match.original.id for match in judge.judge(pages)]


def window(start, length=400):
    return " ".join(prose("long", 1000).split()[start : start + length])


def test_a_page_meets_its_original_before_and_after_that_is_filed(judge):
    first = page(1, window(0))
    assert originals(judge, first, page(2, window(5))) == [None, 1]
    judge.file([first])
    assert originals(judge, page(3, window(8)), page(4, window(300))) == [1, None]


def test_similarity_is_not_transitive(judge):
    # Neighbours share 88% of their shingles, and the ends 68%.
    chain = [page(n, window(25 * n)) for n in (0, 1, 3)]
    assert originals(judge, *chain) == [None, 0, None]


def test_a_page_never_matches_its_own_key(judge):
    first = page(1, window(0))
    judge.judge([first])
    judge.file([first])
    assert originals(judge, first, page(1, window(3))) == [None, None]


@pytest.mark.parametrize("text", ["", "Page not found", "one two three four five six seven"])
def test_short_texts_match_only_byte_for_byte(judge, text):
    pages = [page(1, text, b"a"), page(2, text, b"b"), page(3, text, b"a")]
    assert originals(judge, *pages) == [None, None, 1]


@pytest.mark.parametrize(
    "letters", [range(0x4E00, 0x5A00), range(0x0E01, 0x0E2F)], ids=["han", "thai"]
)
def test_scripts_without_spaces(judge, letters):
    one, other = ("".join(map(chr, random.Random(n).choices(letters, k=500))) for n in (1, 2))
    edited = one[:250] + other[:3] + one[250:]
    assert originals(judge, page(1, one), page(2, edited), page(3, other)) == [None, 1, None]


def test_words():
    found = words("Ｃafé—STRASSE, straße! हिन्दी 東京x")
    assert [word.decode() for word in found] == [
        "café",
        "strasse",
        "strasse",
        "हिन्दी",
        "東",
        "京",
        "x",
    ]


def test_signatures_are_part_of_the_job_format():
    signature = page(1, prose("fixed", 3000)).signature
    assert len(signature.sketch) == 4 * 200
    assert hashlib.sha256(repr(signature).encode()).hexdigest()[:16] == "57dba1b15aeefe5d"
