"""The labelled pages, their split by host, and each set's own metric.

WCXB is by Murrough Foley (CC BY 4.0), the articles are Zyte's (MIT), and the third set is by Adrien
Barbaresi and the contributors to trafilatura (Apache 2.0).
"""

import json
import lzma
import os
import re
import sys
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from webcrawl.fetch.messages import Head
from webcrawl.urls.resolve import host_of, try_resolve
from webcrawl.urls.scope import registered_domain

SETS = ("wcxb", "aeb", "trafilatura")

Page = dict[str, Any]


def pages_of(name: str) -> list[Page]:
    root = os.environ.get("WEBCRAWL_CONFORMANCE_DIR")
    if not (root and (path := Path(root, "main-text", f"{name}.jsonl.xz")).exists()):
        sys.exit("Name the folder that holds main-text/ in WEBCRAWL_CONFORMANCE_DIR.")
    with lzma.open(path, "rt") as file:
        pages = [json.loads(line) for line in file]
    for page in pages:
        page["url"] = (
            try_resolve(page["url"] or "") or f"http://{zlib.crc32(page['id'].encode())}.test/"
        )
        page["body"] = page["body"].encode("utf-8", "surrogateescape")
    return pages


def head_of(page: Page) -> Head:
    return Head(b"", "HTTP/1.1", 200, {"content-type": [page["content_type"]]})


def is_held_out(page: Page) -> bool:
    """Return whether a page is of the fifth of the sites that no training sees."""
    return zlib.crc32(registered_domain(host_of(page["url"])).encode()) % 5 == 0


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def grams_in(words: Sequence[str], size: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(words[n:] for n in range(size)), strict=False))


def f1_of(pages: Sequence[Page], texts: Sequence[str]) -> float:
    pairs = list(zip(pages, texts, strict=True))
    if pages[0]["metric"] == "words":
        return fmean(_f1(*_shares(page["text"], text, 1)) for page, text in pairs)
    if pages[0]["metric"] == "shingles":
        return _f1(
            *map(fmean, zip(*(_shares(p["text"], text, 4) for p, text in pairs), strict=True))
        )
    found = {"with": 0, "without": 0}
    for page, text in pairs:
        for kind in found:
            found[kind] += sum(" ".join(s.split()) in " ".join(text.split()) for s in page[kind])
    wanted = sum(len(page["with"]) for page in pages)
    return _f1(found["with"] / sum(found.values()), found["with"] / wanted)


def _shares(truth: str, text: str, size: int) -> tuple[float, float]:
    """Return the precision and the recall."""
    wanted, given = (grams_in(words_in(one or ""), size) for one in (truth, text))
    if not (wanted and given):
        return (float(wanted == given),) * 2
    shared = (wanted & given).total()
    return shared / given.total(), shared / wanted.total()


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision else 0.0
