"""Inspecting one HTML page. The function is pure, for the reader processes and for reports."""

from selectolax.lexbor import LexborHTMLParser

from webcrawl.documents.links import LinkCollector
from webcrawl.documents.main_text import BREAK, INVISIBLE, main_part, remove
from webcrawl.documents.words import words
from webcrawl.policy.spam import stuffing
from webcrawl.policy.spam.comments import comments_in
from webcrawl.policy.spam.doorways import sent_to, unread_text
from webcrawl.policy.spam.hidden import hidden_text
from webcrawl.policy.spam.signs import Inspection, links_in

_NO_PROSE = (
    "a, pre, code, tt, kbd, samp, var, textarea, button, label, noscript, nav, [aria-hidden=true]"
)


def inspect(url: str, tree: LexborHTMLParser, resolver: LinkCollector) -> Inspection:
    """Return the signs of spam that the page shows by itself. This takes the tree apart."""
    if tree.body is None:
        return Inspection([])
    remove(tree.body.css("svg"))  # A picture's labels are not text of the page.
    signs = [*stuffing.in_labels(tree), *hidden_text(url, tree, resolver)]
    target = sent_to(tree, resolver)
    remove(tree.body.css(INVISIBLE))
    in_comments, comment_links = comments_in(url, tree.body, resolver)
    if (whole := LexborHTMLParser(tree.body.html or "").body) is not None and not signs:
        remove(whole.css(_NO_PROSE))
        signs += stuffing.in_prose(whole.text().split(BREAK))
    main, text = main_part(tree.body)
    links = [link for _, link in links_in(main, resolver)]
    return Inspection(
        signs=[*signs, *in_comments, *unread_text(text, target)],
        words=max(len(words(text)) - len(words(" ".join(link.text for link in links))), 0),
        links=tuple(dict.fromkeys([*(link.key for link in links), *filter(None, [target])])),
        comment_links=tuple(comment_links),
    )
