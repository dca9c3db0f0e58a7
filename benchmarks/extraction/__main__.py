"""Main text and metadata beside trafilatura's and resiliparse's, on sites that no training saw.

The others are measured if they are installed: pip install trafilatura resiliparse
"""

import contextlib
import gc
import time
from collections.abc import Callable, Iterator
from typing import Any

import webcrawl
from benchmarks.extraction.data import SETS, Page, f1_of, head_of, is_held_out, pages_of, words_in
from webcrawl.documents.read import read, reparse
from webcrawl.policy.spam.page import inspect

Reader = Callable[[Page], dict[str, Any]]

_LABELS = {"headline": "title", "author": "author", "published": "date"}


def ours(page: Page) -> dict[str, Any]:
    return vars(webcrawl.read(page["body"], page["url"], page["content_type"]))


def in_a_crawl(page: Page) -> dict[str, Any]:
    """Read a page as a crawl does, with its links and the text by which pages are compared."""
    document = read(page["url"], head_of(page), page["body"])
    return vars(document) | {"text": document.main_text}


def readers() -> Iterator[tuple[str, Reader]]:
    yield "webcrawl.read", ours
    yield "webcrawl, with links, in a crawl", in_a_crawl
    with contextlib.suppress(ImportError):
        import trafilatura

        def text_alone(page: Page) -> dict[str, Any]:
            return {"text": trafilatura.extract(page["body"], include_comments=False)}

        def with_metadata(page: Page) -> dict[str, Any]:
            found = trafilatura.extract_metadata(page["body"], page["url"])
            names = {"headline": "title", "author": "author", "published": "date"}
            return text_alone(page) | {ours: getattr(found, n, None) for ours, n in names.items()}

        yield "trafilatura, text alone", text_alone
        yield "trafilatura", with_metadata
    with contextlib.suppress(ImportError):
        from resiliparse.extract.html2text import extract_plain_text
        from resiliparse.parse.encoding import bytes_to_str, detect_encoding

        def resiliparse(page: Page) -> dict[str, Any]:
            markup = bytes_to_str(page["body"], detect_encoding(page["body"]))
            return {"text": extract_plain_text(markup, main_content=True)}

        yield "resiliparse", resiliparse


def share_matching(pages: list[Page], found: list[dict[str, Any]], name: str) -> str:
    """Return the share of the labelled pages on which a field has the label's words."""
    pairs = [
        (p[_LABELS[name]], one.get(name))
        for p, one in zip(pages, found, strict=True)
        if p.get(_LABELS[name])
    ]
    size = 10 if name == "published" else None
    hits = sum(words_in(label[:size]) == words_in(value or "") for label, value in pairs)
    return f"{hits / len(pairs):.0%}" if name in found[0] else ""


def main() -> None:
    sets = {name: list(filter(is_held_out, pages_of(name))) for name in SETS}
    columns = [f"{name} ({len(pages)})" for name, pages in sets.items()]
    print(f"| extractor | {' | '.join([*columns, 'ms a page', *_LABELS])} |\n{'|---' * 8}|")
    gc.freeze()  # No extractor should pay for the pages that this program holds.
    for name, reader in readers():
        reader(sets["wcxb"][0])
        began = time.process_time()
        found = {one: list(map(reader, pages)) for one, pages in sets.items()}
        each = 1000 * (time.process_time() - began) / sum(map(len, sets.values()))
        scores = [f"{f1_of(sets[one], [f['text'] or '' for f in found[one]]):.3f}" for one in SETS]
        shares = [share_matching(sets["wcxb"], found["wcxb"], field) for field in _LABELS]
        print(f"| {name} | {' | '.join([*scores, f'{each:.1f}', *shares])} |", flush=True)
    pages = [page for some in sets.values() for page in some]
    flagged = [
        p for p in pages if inspect(p["url"], *reparse(p["url"], head_of(p), p["body"])).signs
    ]
    print(f"\n{len(flagged)} of these {len(pages)} pages are flagged as spam.")


if __name__ == "__main__":
    main()
