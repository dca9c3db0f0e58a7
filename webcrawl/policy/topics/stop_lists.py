"""The stop words of each language. They hold no word that a topic may want, such as "novel"."""

from functools import cache

import stop_words
import tantivy

from webcrawl.documents.words import words

# The library's lists for these hold nouns too, so only what is also in Snowball's list is kept.
_IN_SNOWBALL = {
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "sv": "swedish",
}
_OTHERS = "ar bg ca cs hi id pl ro ru sk tr uk vi".split()
_NAMED_OTHERWISE = {"no": "nb"}
_ENGLISH = """
    a an the this that these those some any all both each few more most other such no same own
    i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves
    what which who whom when where why how here there then once again further too very only not
    am is are was were be been being have has had having do does did doing
    can cannot could should would ought let
    and but or nor so if because as than until while
    of at by for with about against between into through during before after above below to from up
    down in out on off over under
    s t d m ll re ve isn aren wasn weren hasn haven hadn don doesn didn won wouldn shan shouldn
    couldn mustn
"""


@cache
def stop_lists() -> dict[str, frozenset[str]]:
    return {"en": frozenset(_ENGLISH.split())} | {
        code: _of(code) for code in (*_IN_SNOWBALL, *_OTHERS)
    }


def _of(code: str) -> frozenset[str]:
    listed = stop_words.get_stop_words(_NAMED_OTHERWISE.get(code, code))
    single = [word for word in listed if " " not in word]
    if language := _IN_SNOWBALL.get(code):
        builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
        analyzer = builder.filter(tantivy.Filter.stopword(language)).build()
        single = [word for word in single if not analyzer.analyze(word)]
    return frozenset(words(" ".join(single)))
