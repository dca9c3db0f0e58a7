"""TeX for a formula that comes as MathML alone."""

from selectolax.lexbor import LexborNode

_DEEPEST = 30
_FORMS = {
    ("msup", 2): "{0}^{{{1}}}",
    ("msub", 2): "{0}_{{{1}}}",
    ("mover", 2): "{0}^{{{1}}}",
    ("munder", 2): "{0}_{{{1}}}",
    ("msubsup", 3): "{0}_{{{1}}}^{{{2}}}",
    ("munderover", 3): "{0}_{{{1}}}^{{{2}}}",
    ("mfrac", 2): r"\frac{{{0}}}{{{1}}}",
    ("mroot", 2): r"\sqrt[{1}]{{{0}}}",
}
_AROUND = {
    "msqrt": r"\sqrt{{{}}}",
    "mfenced": "({})",
    "mtable": r"\begin{{matrix}}{}\end{{matrix}}",
}
_BETWEEN = {"mtable": r" \\ ", "mtr": " & ", "mfenced": ", "}


def as_tex(node: LexborNode, depth: int = 0) -> str:
    tag = node.tag or ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth > _DEEPEST:
        return node.text().strip()
    parts = [as_tex(one, depth + 1) for one in children if not (one.tag or "").startswith("annot")]
    if form := _FORMS.get((tag, len(parts))):
        return form.format(*parts)
    return _AROUND.get(tag, "{}").format(_BETWEEN.get(tag, "").join(parts))
