"""A page's forms, and the purpose of each, such as searching a database."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webcrawl.documents.links import LinkCollector
from webcrawl.documents.words import spaced_words

_CONTROLS = "input, select, textarea, button"
_BUTTONS = ("submit", "button", "image", "reset")
_NO_QUERY = ("hidden", "checkbox", "radio", *_BUTTONS)
_SEARCH = re.compile(
    r"search|\b(find|query|look ?up|filter|browse|such(e|en)|recherche\w*|chercher|busca\w*"
    r"|cerca|ricerca|zoek\w*|pesquisa\w*|szukaj|sök|søk|поиск|найти|検 +索|搜 +索|검색)\b"
)
_QUERY_FIELD = re.compile(r"search|\b(q|s|query|keywords?|terms?)\b")
_LOGIN = re.compile(r"\b((log|sign) ?(in|on)|anmelden|connexion|iniciar)\b")
_SIGN_UP = re.compile(
    r"\b(sign ?up|regist\w+|join|subscri\w+|newsletter|create (\w+ )?account|inscri\w+)\b"
)
_ACCOUNT = re.compile(r"\b(recover\w*|forgot\w*|password|your account)\b")
_USER = re.compile(r"\b(user ?name|login)\b")
_PERSONAL = re.compile(r"\b(e ?mail|phone|tel|card|cvv|message|comment|quantity|qty)\b")
_ACTS = re.compile(
    r"\b(cart|basket|checkout|buy|pay|donate|vote|save|delete|send|log ?out|lang|language|locale"
    r"|currency|theme|version)\b"
)


class Purpose(StrEnum):
    SEARCH = "search"
    LOGIN = "login"
    SIGN_UP = "sign_up"
    OTHER = "other"


class Form(NamedTuple):
    purpose: Purpose
    method: str
    action: str  # the key of the URL that it is sent to
    fields: tuple[str, ...]  # the names of the fields that a person fills in


def forms_in(key: str, tree: LexborHTMLParser, resolver: LinkCollector) -> Iterator[Form]:
    for form, controls in with_controls(tree):
        fields = [node for node in controls if type_of(node) not in ("hidden", *_BUTTONS)]
        method = "POST" if form.attrs.sget("method").strip().lower() == "post" else "GET"
        names = dict.fromkeys(node.attrs.sget("name") for node in fields)
        if fields:
            action = resolver.key_of(href) if (href := form.attrs.sget("action").strip()) else key
            purpose = _purpose(
                form, method, fields, [n for n in controls if type_of(n) in _BUTTONS]
            )
            yield Form(purpose, method, action or key, tuple(filter(None, names)))


def with_controls(tree: LexborHTMLParser) -> list[tuple[LexborNode, list[LexborNode]]]:
    """Return each form with its controls.

    In a table, the parser leaves a form empty, and its controls come after it.
    """
    forms: list[tuple[LexborNode, list[LexborNode]]] = []
    inside = set(tree.css(f"form :is({_CONTROLS})"))
    for node in tree.css(f"form, {_CONTROLS}"):
        if node.tag == "form":
            forms.append((node, []))
        elif forms and (node in inside or forms[-1][0].first_child is None):
            forms[-1][1].append(node)
    return forms


def _purpose(
    form: LexborNode, method: str, fields: list[LexborNode], buttons: list[LexborNode]
) -> Purpose:
    kinds = list(map(type_of, fields))
    button = _words_in(buttons, "value", "alt", "title", "aria-label", with_text=True)
    about = f"{button} {_words_in([form], 'action', 'id', 'name', 'class', 'role', 'aria-label')}"
    labels = _words_in(fields, "name", "id", "type", "placeholder", "aria-label")
    if "password" in kinds:
        is_new = _SIGN_UP.search(about) and not _LOGIN.search(button)
        return Purpose.SIGN_UP if is_new or kinds.count("password") > 1 else Purpose.LOGIN
    if "file" in kinds or set(kinds).issubset(_NO_QUERY):
        return Purpose.OTHER
    if _ACCOUNT.search(about):
        return Purpose.LOGIN
    if _SEARCH.search(button):
        return Purpose.SEARCH
    for pattern, purpose in ((_LOGIN, Purpose.LOGIN), (_SIGN_UP, Purpose.SIGN_UP)):
        if pattern.search(about) and "search" not in labels:
            return purpose
    if len(fields) == 1 and _USER.search(labels) and not _SEARCH.search(about):
        return Purpose.LOGIN
    if "textarea" in kinds or _PERSONAL.search(labels) or _ACTS.search(button):
        return Purpose.OTHER
    if _SEARCH.search(about) or _QUERY_FIELD.search(labels):
        return Purpose.SEARCH
    is_query = method == "GET" or kinds.count("select") > 1 or "date" in kinds
    return Purpose.SEARCH if is_query and not _ACTS.search(f"{about} {labels}") else Purpose.OTHER


def type_of(node: LexborNode) -> str:
    if node.tag != "input":
        return node.tag or ""
    return node.attrs.sget("type").strip().lower() or "text"


def _words_in(nodes: list[LexborNode], *attributes: str, with_text: bool = False) -> str:
    texts = [node.attrs.sget(name) for node in nodes for name in attributes]
    texts += [node.text() for node in nodes if with_text]
    return spaced_words(" ".join(texts))
