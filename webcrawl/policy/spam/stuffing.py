"""Keyword stuffing: words that are repeated beyond what any prose does."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from selectolax.lexbor import LexborHTMLParser

from webcrawl.documents.words import words
from webcrawl.policy.spam.signs import Kind, Sign, quoted
from webcrawl.policy.topics.terms import is_stop_word

# In these places a few repeats are enough. Each has the attribute that holds its text, that number,
# and the share of its words that they must make. Honest keywords name one product in many ways.
_LABELS = {
    "title": (None, 4, 0.2),
    "meta[name=keywords i]": ("content", 8, 0.45),
    "meta[name=description i]": ("content", 6, 0.2),
    "img[alt]": ("alt", 6, 0.2),
}
_SHARE_OF_NUMBERS = 0.15
_SHORTEST_PROSE = 8  # Blocks with fewer words are cells, headings and the items of lists.
# The share is that of a block's three commonest words. A phrase needs half of it.
_BLOCK_REPEATS, _BLOCK_SHARE = 8, 0.5
_PAGE_REPEATS, _WORD_SHARE, _PHRASE_SHARE = 15, 0.15, 0.2


def in_labels(tree: LexborHTMLParser) -> Iterator[Sign]:
    for selector, (attribute, repeats, share) in _LABELS.items():
        for node in tree.css(selector):
            text = node.attrs.sget(attribute) if attribute else node.text()
            for word, count in _keywords(found := words(text)).most_common(1):
                if count >= max(repeats, share * len(found)):
                    place = node.attrs.get("name") or attribute or node.tag
                    evidence = f'its {place} has "{word}" {count} times: {quoted(text)}'
                    yield Sign(Kind.KEYWORD_STUFFING, evidence)
                    return


def in_prose(blocks: Iterable[str]) -> Iterator[Sign]:
    """Yield a sign if the prose is stuffed. `blocks` must hold no code or anchors, which repeat."""
    prose: list[str] = []
    for block in blocks:
        if len(block) < _SHORTEST_PROSE or len(found := words(block)) < _SHORTEST_PROSE:
            continue
        # Neither data nor a line that a template prints for each item is written for a ranking.
        if block.count("://") > 2 or sum(map(str.isdigit, found)) > _SHARE_OF_NUMBERS * len(found):
            continue
        prose += found
        if evidence := repetition(found):
            yield Sign(Kind.KEYWORD_STUFFING, f"{evidence} in one passage: {quoted(block)}")
            return
    keywords = _keywords(prose)
    phrases = _phrases(prose, keywords)
    for counts, share in ((keywords, _WORD_SHARE), (phrases, _PHRASE_SHARE / 2)):
        for text, count in counts.most_common(1):
            if count >= max(_PAGE_REPEATS, share * len(prose)):
                evidence = f'"{text}" comes {count} times in {len(prose)} words of prose'
                yield Sign(Kind.KEYWORD_STUFFING, evidence)
                return


def repetition(found: list[str], repeats: int = _BLOCK_REPEATS) -> str | None:
    if len(found) - len(set(found)) < repeats - 1:
        return None
    keywords = _keywords(found)
    commonest = keywords.most_common(3)
    total = sum(count for _, count in commonest)
    if commonest and commonest[0][1] >= repeats and total >= _BLOCK_SHARE * len(found):
        return f"{', '.join(quoted(w) for w, _ in commonest)} make {total} of {len(found)} words"
    for phrase, count in _phrases(found, keywords).most_common(1):
        if count >= max(repeats, _BLOCK_SHARE / 4 * len(found)):
            return f'"{phrase}" comes {count} times in {len(found)} words'
    return None


def _phrases(found: list[str], keywords: Counter[str]) -> Counter[str]:
    return Counter(f"{a} {b}" for a, b in pairwise(found) if a in keywords and b in keywords)


def _keywords(found: list[str]) -> Counter[str]:
    return Counter({word: n for word, n in Counter(found).items() if _can_be_keyword(word)})


@lru_cache(maxsize=65536)
def _can_be_keyword(word: str) -> bool:
    return (len(word) > 2 or not word.isascii()) and word.isalpha() and not is_stop_word(word)
