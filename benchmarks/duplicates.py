"""Near-duplicate detection against exact Jaccard similarity, on edited pages of the manuals.

Each trial takes a real page's main text, edits a copy, and has the product's own classifier decide
on the pair. The truth is the Jaccard similarity of their sets of word 4-grams, unhashed.
"""

import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.servers import MANUALS
from webcrawl.documents.html import read_html
from webcrawl.documents.model import Document
from webcrawl.documents.words import spaced
from webcrawl.frontier.sqlite.store import SqliteStore
from webcrawl.policy.duplicates.index import DuplicateClassifier, Original
from webcrawl.policy.duplicates.signature import Similarity
from webcrawl.policy.duplicates.sketch import sign

SIMILARITY = Similarity()
COPIES = 6
STEP = 0.05


def texts() -> Iterator[str]:
    for root in MANUALS.values():
        for path in sorted(root.rglob("*.html")):
            text = read_html(path.read_text(errors="replace"), "http://manual/", "utf-8").text
            if len(spaced(text).split()) >= 50:
                yield text


def edited(text: str, chance: random.Random) -> str:
    """Words changed here and there, a passage cut, or a passage added. The lines are kept."""
    run, share = re.findall(r"\S+\s*", text), chance.uniform(0, 0.55)
    start, length = chance.randrange(len(run)), round(share * len(run))
    new = [f"w{chance.getrandbits(32)} " for _ in range(length + 1)]
    match chance.randrange(3):
        case 0:
            for place in chance.sample(range(len(run)), length // 6):
                run[place] = new.pop().replace(
                    " ", run[place][-1] if run[place][-1] == "\n" else " "
                )
        case 1:
            del run[start : start + length]
        case _:
            run[start:start] = new
    return "".join(run)


def grams(text: str) -> set[tuple[bytes, ...]]:
    run = spaced(text).split()
    return {tuple(run[i : i + SIMILARITY.shingle_size]) for i in range(len(run) - 3)}


def jaccard(one: set, other: set) -> float:
    return len(one & other) / len(one | other)


def page(id_: int, text: str) -> Original:
    return Original(
        id_, f"http://manual/{id_}", sign(f"{id_} {text}".encode(), Document(text=text), SIMILARITY)
    )


def trials(index_path: Path, *, keeps_lines: bool) -> Iterator[tuple[float, bool]]:
    """Each pair's true similarity, and whether it was merged. One index holds all the pages."""
    chance, index = random.Random(1), SqliteStore(index_path).index
    filed: dict[int, str] = {}
    for id_, text in enumerate(texts()):
        classifier, original = DuplicateClassifier(index, SIMILARITY), page(id_, text)
        if match := classifier.classify([original])[0]:  # the manuals' own duplicates
            yield jaccard(grams(text), grams(filed[match.original.id])), True
        else:
            classifier.file([original])
            filed[id_] = text
    for id_, text in filed.items():
        truth = grams(text)
        for copy in (edited(text, chance) for _ in range(COPIES)):
            copy = copy if keeps_lines else " ".join(copy.split())
            [match] = DuplicateClassifier(index, SIMILARITY).classify([page(-1, copy)])
            if match and match.original.id != id_:
                yield jaccard(grams(filed[match.original.id]), grams(copy)), True
            else:
                yield jaccard(truth, grams(copy)), match is not None


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        results = list(trials(Path(work) / "index", keeps_lines="--keep-lines" in sys.argv))
    if not results:
        sys.exit(f"Install the Debian packages {' '.join(MANUALS)}.")
    binned = [(min(max(int(truth / STEP + 1e-9), 10), 19), merged) for truth, merged in results]
    pairs, merges = Counter(b for b, _ in binned), Counter(b for b, merged in binned if merged)
    print("| exact Jaccard | pairs | merged | share |\n|---|---|---|---|")
    for b in sorted(pairs):
        label = f"{b * STEP if b > 10 else 0:.2f} to {(b + 1) * STEP:.2f}"
        print(f"| {label} | {pairs[b]:,} | {merges[b]:,} | {merges[b] / pairs[b]:.2%} |")
    if merges[18] < 0.98 * pairs[18] or merges[10] or merges[11]:
        sys.exit("Missed: 98% of the pairs at 0.9 found, and none under 0.6 merged.")


if __name__ == "__main__":
    main()
