"""A text's terms, which are its words without the stop words, stemmed by Snowball."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, lru_cache

import Stemmer

from webcrawl.documents.words import words
from webcrawl.policy.topics.stop_lists import stop_lists

ENGLISH = "en"

_CODES = {"cz": "cs", "nb": "no", "nn": "no"}  # Snowball uses ISO 639-1 codes.
_SPELT = {"++": "plusplus", "#": "sharp"}  # This keeps C++ and C# apart from C.
_SIGNS = re.compile(r"\+(?<=[A-Za-z]\+)\+(?!\w)|#(?<=[A-Za-z]#)(?!\w)")
_SAMPLE = 3000  # in characters
_EVIDENCE = 4  # It takes this many different stop words to show a language.


def terms(text: str, language: str) -> list[str]:
    stops = stop_lists().get(language, frozenset())
    found = words(_SIGNS.sub(lambda sign: _SPELT[sign[0]], text))
    return _stemmer(language)([word for word in found if word not in stops])


def is_stop_word(word: str) -> bool:
    """Return whether the word is a stop word in any language."""
    return word in _languages()


def language_of(text: str, declared: str | None) -> str:
    """Return the declared language, unless the stop words clearly show another.

    A stock template often declares the wrong one.
    """
    code = (declared or ENGLISH).strip().lower().replace("_", "-").partition("-")[0]
    code = _CODES.get(code, code)
    sample = set(words(text[:_SAMPLE]))
    votes = Counter(language for word in sample for language in _languages().get(word, ()))
    best = max(sorted(votes), key=votes.__getitem__, default=code)
    return best if votes[best] >= max(_EVIDENCE, (2 if declared else 1) * votes[code] + 1) else code


@cache
def _languages() -> dict[str, list[str]]:
    """Return the languages of each stop word. A single letter has none: it may be a variable."""
    languages: dict[str, list[str]] = defaultdict(list)
    for language, stops in stop_lists().items():
        for word in stops:
            languages[word] += [language] if len(word) > 1 else []
    return dict(languages)


@lru_cache(maxsize=64)
def _stemmer(language: str) -> Callable[[list[str]], list[str]]:
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer.Stemmer(language).stemWords
    except (KeyError, UnicodeError):
        return list
    return stem
