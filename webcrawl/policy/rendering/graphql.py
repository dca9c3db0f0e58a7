"""The kinds of operation in a GraphQL document (GraphQL specification, section 2.3)."""

import re

_TOKEN = re.compile(
    r'''"""(?:\\"""|.)*?"""|"(?:[^"\\]|\\.)*+"|#[^\n\r]*|[{}()]|[@$]?\w+''', re.DOTALL
)
_DEFINITIONS = ("query", "mutation", "subscription", "fragment")


def operations_in(document: str) -> set[str]:
    """Return the kinds, such as "query". The set is empty if the text is not GraphQL."""
    kinds, depth, begun = set[str](), 0, None
    for token in _TOKEN.findall(document):
        if token[0] in '"#':
            continue
        if depth == 0 and begun is None:
            if token not in (*_DEFINITIONS, "{"):
                return kinds - {"query"}  # Whatever the rest is, a mutation still counts.
            begun = "query" if token == "{" else token
        if token == "{" and depth == 0 and begun:
            kinds.add(begun)
        depth += (token in "{(") - (token in "})")
        if token == "}" and depth == 0:
            begun = None
    return kinds - {"fragment"}
