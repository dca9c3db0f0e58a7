import hashlib
import os
import random
import subprocess
import sys

import numpy as np
import pytest
from datasketch import MinHash

from tests.support.site import prose
from webcrawl.documents.model import Document
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.policy.duplicates.index import DuplicateClassifier, Original
from webcrawl.policy.duplicates.shingles import spaced, word_hashes
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.duplicates.sketch import minhash, permutations, sign


@pytest.fixture
def classifier(tmp_path):
    return DuplicateClassifier(SqliteStore(tmp_path / "frontier").index, Similarity())


def page(id_, text, body=None):
    signature = sign(body or f"<p id={id_}>{text}".encode(), Document(text=text), Similarity())
    return Original(id_, f"http://a.test/{id_}", signature)


def originals(classifier, *pages):
    return [match and match.original.id for match in classifier.classify(pages)]


def window(start, length=400):
    return " ".join(prose("long", 1000).split()[start : start + length])


def test_a_page_meets_its_original_before_and_after_that_is_filed(classifier):
    first = page(1, window(0))
    assert originals(classifier, first, page(2, window(5))) == [None, 1]
    classifier.file([first])
    assert originals(classifier, page(3, window(8)), page(4, window(300))) == [1, None]


def test_similarity_is_not_transitive(classifier):
    # Neighbours share 88% of their shingles, and the ends 68%.
    chain = [page(n, window(25 * n)) for n in (0, 1, 3)]
    assert originals(classifier, *chain) == [None, 0, None]


def test_a_page_never_matches_its_own_key(classifier):
    first = page(1, window(0))
    classifier.classify([first])
    classifier.file([first])
    assert originals(classifier, first, page(1, window(3))) == [None, None]


@pytest.mark.parametrize("text", ["", "Page not found", "one two three four five six seven"])
def test_short_texts_match_only_byte_for_byte(classifier, text):
    pages = [page(1, text, b"a"), page(2, text, b"b"), page(3, text, b"a")]
    assert originals(classifier, *pages) == [None, None, 1]


@pytest.mark.parametrize(
    "letters", [range(0x4E00, 0x5A00), range(0x0E01, 0x0E2F)], ids=["han", "thai"]
)
def test_scripts_without_spaces(classifier, letters):
    one, other = ("".join(map(chr, random.Random(n).choices(letters, k=500))) for n in (1, 2))
    edited = one[:250] + other[:3] + one[250:]
    assert originals(classifier, page(1, one), page(2, edited), page(3, other)) == [None, 1, None]


def test_words():
    found = spaced("Ｃafé—STRASSE, straße! हिन्दी 東京x").split()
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
    assert len(signature.sketch) == 200
    assert hashlib.sha256(repr(signature).encode()).hexdigest()[:16] == "0afe04e1f3ef84ed"


def test_a_words_hash_is_the_same_wherever_it_stands():
    hashes = word_hashes("owl, low " + "filler " * 100_000 + "OWL owls").tolist()
    assert hashes[0] == hashes[-2] == word_hashes("owl")[0]
    assert len(set(hashes)) == 4


def test_a_sketch_equals_the_one_that_datasketch_makes():
    hashes = np.random.default_rng(1).integers(2**32, size=3000, dtype=np.uint32)
    theirs = MinHash(200, seed=1, hashfunc=int, scheme="affine32")
    theirs.update_batch(hashes.tolist())
    assert minhash(hashes, 200) == theirs.hashvalues.astype("<u4").tobytes()


@pytest.mark.parametrize(
    ("words", "count", "digest"),
    [
        (20, 200, "41944451dae02dff"),
        (3000, 200, "e5b85c2cbb416706"),
        (3000, 64, "afb761a97b74ba3e"),
        (50, 3, "b057cae38e1769e3"),
    ],
)
def test_a_sketch_equals_the_one_that_the_release_stored(words, count, digest):
    document = Document(text=" ".join(f"word{n}" for n in range(words)))
    whole = sign(b"x", document, Similarity(count, threshold=0.4))  # Short bands keep all bytes.
    assert hashlib.sha256(whole.sketch).hexdigest()[:16] == digest
    assert whole.banded(Similarity(count)) == sign(b"x", document, Similarity(count))


def test_short_values_give_the_similarity_that_whole_ones_give():
    words = prose("estimate", 1000).split()
    for kept in range(600, 1000, 20):
        texts = [Document(text=" ".join(one)) for one in (words, words[:kept])]
        whole = [sign(d.text.encode(), d, Similarity(threshold=0.4)) for d in texts]
        short = [signature.banded(Similarity()) for signature in whole]
        assert len(short[0].sketch) == len(whole[0].sketch) / 4
        assert 0 <= short[0].similarity(short[1]) - whole[0].similarity(whole[1]) <= 0.011
        assert short[0].similarity(whole[1]) == short[0].similarity(short[1])


def test_only_the_first_process_that_sketches_imports_datasketch(tmp_path):
    code = (
        "import sys; from webcrawl.policy.duplicates.sketch import permutations;"
        "permutations(200); print('datasketch' in sys.modules)"
    )
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    printed = [subprocess.check_output([sys.executable, "-c", code], env=env) for _ in range(2)]
    assert printed == [b"True\n", b"False\n"]


@pytest.mark.parametrize("damage", [b"", b"cut short", bytes(1600), None])
def test_a_damaged_or_unwritable_cache_changes_no_permutation(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    path = tmp_path / "webcrawl/minhash-affine32-200"
    (path.parent if damage is not None else path).mkdir(parents=True)
    if damage is not None:
        path.write_bytes(damage)
    expected = MinHash(200, seed=1, scheme="affine32").permutations
    assert np.array_equal(permutations.__wrapped__(200), expected)
