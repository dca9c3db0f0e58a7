"""Pages that answer 200, and say only that they do not exist.

An article about such errors, a question in a forum and an empty search use the same words. So the
page must be short, and the words must be its whole title or heading, or an opening sentence
about itself.
"""

import re

LONGEST = 600  # This is in characters of main text.

_THING = r"(web ?)?(page|article|product|item|post|topic|url)"
_LEAD_IN = r"((oops|whoops|uh.oh|sorry|error|http|404)\W+)*"
_IS_MISSING = (
    r"((was |is )?not found|(could ?n.?o?t|can.?n?o?t) be found|(does ?n.?o?t|no longer) exists?"
    r"|(is )?no longer available)"
)
_HEADING = re.compile(
    rf"\W*{_LEAD_IN}(((this|that|the) )?({_THING} )?{_IS_MISSING}( yet)?|nothing found"
    r"|(seite )?nicht gefunden|page (introuvable|non trouvée)|p[áa]gina n(o|ão) encontrada"
    r"|pagina (non trovata|niet gevonden)|страница не найдена|ページが見つかりません|页面不存在"
    r"|404)(\W+(error|404))*\W*"
)
_OPENING = re.compile(
    rf"{_LEAD_IN}(we.re sorry\W+)?(but )?("
    rf"((this|that|the)( requested)? {_THING}( you[\w '\u2019]{{1,30}}?)?( /\S*)?|/\S*)"
    rf" {_IS_MISSING}( yet| anymore| on this \w+)?"
    rf"|we (could ?n.?o?t|can.?n?o?t) find (this|that|the) {_THING}( you[\w '\u2019]{{1,30}})?"
    r")([.!]|$)"
)
_TITLE_PARTS = re.compile(r" [-|·\u2013\u2014] ")
_NAMED_FOR_ERRORS = re.compile(r"(?<!\d)404(?!\d)|not[-_]?found|/error", re.IGNORECASE)


def says_it_is_missing(title: str, text: str) -> bool:
    if len(text) > LONGEST:
        return False
    lines = text.lower().split("\n")[:2]  # The first may be a heading.
    headings = [*_TITLE_PARTS.split(title.lower())[:2], lines[0]]
    return any(map(_HEADING.fullmatch, headings)) or any(map(_OPENING.match, lines))


def is_named_for_errors(target: str) -> bool:
    """Return whether a path such as /404.html names its error, so that a link to it is meant."""
    return _NAMED_FOR_ERRORS.search(target) is not None
