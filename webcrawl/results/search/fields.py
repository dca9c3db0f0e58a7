"""What the index holds of a page, and how its text becomes terms."""

import mimetypes
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache

import tantivy

from webcrawl.core import media_types
from webcrawl.documents.model import HTML_TYPES
from webcrawl.repository.catalogue import Row
from webcrawl.urls.resolve import host_of

ANALYZER = "words"
WEIGHTS = {"title": 2.0, "anchors": 2.0, "body": 1.0}
VARIANTS = "variants"  # This field has a value for each near duplicate: the lines that only it has.
SPELLINGS = "spellings"  # This field, and the analyzer of that name, keep words unstemmed.

FLAGS = "flags"  # This field has a page's command-line flags, with their dashes and their case.
FLAG = re.compile(r"-(?<![\w-]-)-?[A-Za-z][\w-]{0,40}", re.ASCII)

_LONGEST_WORD = 60
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{N}}\p{{M}}--[{_UNSPACED}]]+(?:\+\+|#\B)?"
_STEMMERS = dict(
    pair.split(":")
    for pair in """ar:arabic da:danish de:german el:greek en:english es:spanish fi:finnish fr:french
    hu:hungarian it:italian nb:norwegian nl:dutch no:norwegian pt:portuguese ro:romanian ru:russian
    sv:swedish ta:tamil tr:turkish""".split()
)
_FAMILIES = {
    **dict.fromkeys(HTML_TYPES, ("html",)),
    media_types.DOCX: ("docx", "word"),
    media_types.PPTX: ("pptx", "powerpoint"),
    media_types.XLSX: ("xlsx", "excel"),
    media_types.XLS: ("xls", "excel"),
}


def document(
    key: str, url: str, anchors: Sequence[str], page: Row, variants: Mapping[str, str]
) -> tantivy.Document:
    """Return the index's entry for a URL. `page` is its state, or is empty if it is unfetched.

    `variants` maps the keys of its near duplicates to the lines that they have and it lacks.
    """
    title, body = composed(page.get("title") or ""), composed(page.get("text") or "")
    own_lines = list(map(composed, variants.values()))
    labels = host_of(key).split(".")
    return tantivy.Document(
        key=key,
        url=url,
        site=[".".join(labels[start:]) for start in range(len(labels))],
        type=names_of(page.get("content_type") or mimetypes.guess_type(url)[0]),
        title=title,
        anchors=list(map(composed, anchors)),
        body=body,
        variants=own_lines,
        flags=list({flag for text in (title, body, *own_lines) for flag in FLAG.findall(text)}),
        variant_keys=list(variants),
        spellings=[title, body, *own_lines],
    )


def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("key", "url", "site", "type", FLAGS, "variant_keys"):
        is_stored = name not in ("site", "type", FLAGS)
        builder.add_text_field(name, is_stored, tokenizer_name="raw", index_option="basic")
    for name in (*WEIGHTS, VARIANTS):
        builder.add_text_field(name, name in ("anchors", VARIANTS), tokenizer_name=ANALYZER)
    builder.add_text_field(SPELLINGS, tokenizer_name=SPELLINGS, index_option="basic")
    return builder.build()


def analyzer(language: str) -> tantivy.TextAnalyzer:
    filters = [tantivy.Filter.remove_long(_LONGEST_WORD), tantivy.Filter.lowercase()]
    filters += [tantivy.Filter.stemmer(_STEMMERS[language])] if language in _STEMMERS else []
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex(_WORD))
    for step in [*filters, tantivy.Filter.ascii_fold()]:
        builder = builder.filter(step)
    return builder.build()


@cache
def spellings() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    builder = builder.filter(tantivy.Filter.remove_long(_LONGEST_WORD))
    return builder.filter(tantivy.Filter.lowercase()).build()


def names_of(media_type: str | None) -> list[str]:
    """Return the names that `type:` accepts, such as application/pdf, application and pdf."""
    if media_type is None:
        return []
    endings = (ending[1:] for ending in mimetypes.guess_all_extensions(media_type))
    names = [media_type, *media_type.split("/"), *endings, *_FAMILIES.get(media_type, ())]
    return [name for name in names if name != "text" or media_type not in HTML_TYPES]


def composed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)
