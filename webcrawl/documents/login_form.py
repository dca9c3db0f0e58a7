"""Filling in a login form as a person would: with its hidden fields, and its first button."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.documents.forms import type_of, with_controls
from webcrawl.documents.html import base_of
from webcrawl.urls.resolve import try_resolve

_TEXT_TYPES = ("text", "email", "tel", "number")
_USER_FIELD = re.compile(r"user|login|mail|name|account|ident|^(u|log)$", re.IGNORECASE)
_SIGN_UP = re.compile(r"regist|sign[-_ ]?up|join", re.IGNORECASE)


class Submission(NamedTuple):
    url: str | None  # This is None if the form's action is no http or https URL.
    is_post: bool
    body: bytes


def fill_login_form(
    markup: str, url: str, encoding: str, user: str, password: str, more: Mapping[str, str]
) -> Submission | None:
    """Return what the page's login form would send, or None if it has none."""
    tree = LexborHTMLParser(markup)
    forms = [pair for pair in with_controls(tree) if _passwords(pair[1])]
    if not forms:
        return None
    form, controls = min(forms, key=lambda pair: _unlikeness(*pair))
    controls = [node for node in controls if "disabled" not in node.attrs]
    button = next(filter(_submits, controls), None)
    fields = dict(_values(controls, button))
    if (name := _user_field(controls)) and user:
        fields[name] = user
    fields[_passwords(controls)[0].attrs.sget("name")] = password

    def attribute(name: str) -> str:
        return ((button and button.attrs.sget(f"form{name}")) or form.attrs.sget(name)).strip()

    action = attribute("action")
    return Submission(
        try_resolve(action, base_of(url, tree.css("base"))) if action else url,
        attribute("method").lower() == "post",
        urlencode(fields | dict(more), encoding=encoding, errors="xmlcharrefreplace").encode(),
    )


def _passwords(controls: list[LexborNode]) -> list[LexborNode]:
    usable = (node for node in controls if node.attrs.sget("name") and "disabled" not in node.attrs)
    return [node for node in usable if type_of(node) == "password"]


def _unlikeness(form: LexborNode, controls: list[LexborNode]) -> tuple[int, bool, int]:
    """Rank a form for signing up, which a login page may have too, behind that for logging in."""
    names = " ".join(form.attrs.sget(name) for name in ("id", "name", "class"))
    names += form.attrs.sget("action").partition("?")[0]
    texts = sum(type_of(node) in _TEXT_TYPES for node in controls)
    return len(_passwords(controls)), bool(_SIGN_UP.search(names)), texts


def _submits(node: LexborNode) -> bool:
    kind = node.attrs.sget("type").lower() or ("submit" if node.tag == "button" else "")
    return kind in ("submit", "image")


def _values(controls: list[LexborNode], button: LexborNode | None) -> Iterator[tuple[str, str]]:
    for node in controls:
        name, kind = node.attrs.sget("name"), type_of(node)
        if not name:
            continue
        if kind in ("checkbox", "radio"):
            if "checked" in node.attrs:
                yield name, node.attrs.sget("value") or "on"
        elif kind == "select":
            if option := node.css_first("option[selected]") or node.css_first("option"):
                has_value = "value" in option.attrs
                yield name, option.attrs.sget("value") if has_value else option.text().strip()
        elif kind == "textarea":
            yield name, node.text()
        elif node is button or kind not in ("submit", "button", "image", "reset", "file"):
            yield name, node.attrs.sget("value")


def _user_field(controls: list[LexborNode]) -> str | None:
    """Return the name of the field for the user. A form may hide another one to catch robots."""
    before = controls[: controls.index(_passwords(controls)[0])]
    fields = [n for n in before if type_of(n) in _TEXT_TYPES and n.attrs.sget("name")]

    def likeness(node: LexborNode) -> tuple[bool, ...]:
        style = node.attrs.sget("style").replace(" ", "")
        return (
            "hidden" not in node.attrs and "display:none" not in style,
            node.attrs.sget("autocomplete") == "username",
            _USER_FIELD.search(node.attrs.sget("name")) is not None,
        )

    return max(reversed(fields), key=likeness).attrs.sget("name") if fields else None
