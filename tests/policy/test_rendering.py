"""What may be sent and pressed for a page in the browser, and what counts as its content."""

import json

import pytest

from webcrawl.documents.model import Link
from webcrawl.options.arguments import Options
from webcrawl.policy.actions import action_in
from webcrawl.policy.entry import Entry
from webcrawl.policy.rendering.chapters import with_chapters
from webcrawl.policy.rendering.controls import Control, may_act, reveals
from webcrawl.policy.rendering.readiness import Glance
from webcrawl.policy.rendering.requests import Asked, objection_to
from webcrawl.urls.canonical import canonical_key
from webcrawl.urls.routes import resolve_with_route

SITE = "http://a.test"
PERSISTED = {"extensions": {"persistedQuery": {"sha256Hash": "0f"}}}


def verdict(request, body="", **options):
    method, target = request.split()
    body = body if isinstance(body, str) else json.dumps(body)
    found = objection_to(
        Asked(method, SITE + target, body, f"{SITE}/#/upkeep/edit"), Options(**options)
    )
    return found and found.reason


@pytest.mark.parametrize(
    ("sent", "body", "reason"),
    [
        ("POST /graphql", {"query": "{ posts { title } }"}, None),
        ("POST /graphql", {"query": '# mutation\nquery Q($a: I = {b: "}"}) { mutation }'}, None),
        ("POST /graphql", {"query": "fragment F on P { id } query { ...F }"}, None),
        ("POST /graphql", "query { a }", None),
        ("POST /graphql", {"query": "mutation { like(id: 1) }"}, "mutation"),
        ("POST /search", {"query": "query A { a } mutation B { b }"}, "mutation"),
        ("POST /graphql", [{"query": "{ a }"}, {"query": "\ufeff,mutation{b}"}], "mutation"),
        ("POST /graphql", {"query": "subscription { a }"}, "mutation"),
        ("GET /graphql?query=mutation%7Ba%7D", "", "mutation"),
        ("GET /search?query=mutation+rates", "", None),
        ("POST /search", {"query": "mutation"}, None),
        ("POST /graphql", {"operationName": "GetOrders", **PERSISTED}, None),
        ("POST /graphql", {"operationName": "HomeFeedQuery", **PERSISTED}, None),
        ("POST /graphql", {"operationName": "AddToList", **PERSISTED}, "mutation"),
        ("POST /graphql", {"operationName": "ListMutation", **PERSISTED}, "mutation"),
        ("POST /graphql", {"operationName": "Thing", **PERSISTED}, "unknown_post"),
        ("POST /1/indexes/*/queries", {"requests": []}, None),
        ("POST /books/_msearch", '{}\n{"query": {}}', None),
        ("POST /api/items", {"page": 2, "pageSize": 10}, None),
        ("POST /api/events", {"offset": 20}, None),
        ("POST /api/content", {"slug": "tea"}, None),
        ("POST /wp-admin/admin-ajax.php", "action=load_more_posts&paged=2", None),
        ("POST /wp-admin/admin-ajax.php", "action=add_to_cart&id=2", "mutation"),
        ("POST /rpc", {"jsonrpc": "2.0", "method": "user.get"}, None),
        ("POST /rpc", {"jsonrpc": "2.0", "method": "getOrCreateUser"}, "mutation"),
        ("POST /api/search/save", {"q": "tea"}, "mutation"),
        ("POST /api/search?action=delete", {}, "mutation"),
        ("POST /api/list/5/remove", {}, "mutation"),
        ("POST /api/list-delete", {}, "mutation"),
        ("POST /api/posts", {"title": "New"}, "unknown_post"),
        ("POST /api/posts", "", "unknown_post"),
        ("POST /api/cart", {"id": 5, "size": "M"}, "unknown_post"),
        ("POST /api/views", {"page": "/a"}, "beacon"),
        ("POST /api/track", {"event": "search"}, "beacon"),
        ("POST /analytics/page", {"path": "/a"}, "beacon"),
        ("POST /wp-admin/admin-ajax.php", "action=postviews&id=2", "beacon"),
        ("POST /api/delete/item", {"id": 5}, "mutation"),
        ("POST /api/item", {"id": 5}, None),
        ("POST /api/items", {"id": 5}, "unknown_post"),
        ("POST /api/cart/items", {"id": 5, "count": 1}, "unknown_post"),
        ("POST /api/wishlist/product", {"id": 5}, "unknown_post"),
        ("POST /api/products/list", {"category": "tea"}, None),
        ("POST /api/list", {"name": "New list"}, "unknown_post"),
        ("POST /api/reading-list", {"id": 5}, "unknown_post"),
        ("POST /api/search/books", {"author": "Ann"}, None),
        ("POST /api/search/history", {"query": "shoes"}, "unknown_post"),
        ("POST /api/progress", {"page": 3}, "unknown_post"),
        ("GET /api/markAllRead", "", "mutation"),
        ("GET /api/upkeep/edit", "", None),
        ("PUT /api/search", "", "mutation"),
        ("GET /g/collect?v=2", "", "beacon"),
        ("GET /api/track/5", "", None),
        ("GET /api/posts/5/delete", "", "mutation"),
        ("GET /upkeep/delete.md", "", None),
    ],
)
def test_requests(sent, body, reason):
    assert verdict(sent, body) == reason


def test_patterns_overrule_the_rules_and_deny_wins():
    assert verdict("POST /api", {"op": "x1"}, allow_post='/api .*"x1"') is None
    assert verdict("POST /api", {"op": "x2"}, allow_post='/api .*"x1"') == "unknown_post"
    assert verdict("POST /search", allow_post=".", deny_post="search") == "denied_post"
    assert verdict("DELETE /a", allow_post=".") == "mutation"


@pytest.mark.parametrize(
    ("kind", "label", "is_pressed"),
    [
        *(("button", label, True) for label in ("Load more", "Show 20 more replies", "Voir plus")),
        *(("button", label, True) for label in ("Ещё", "加载更多", "Go to next page", "View all")),
        *(("button", label, False) for label in ("Buy more", "Show less", "OK", "Mehr kaufen")),
        *(("tab", label, True) for label in ("Linux", "How do I cancel?", "Install", "Reviews")),
        *(("section", label, False) for label in ("Delete a pet", "Subscribe now", "Buy")),
        ("named", "+", True),
        ("named", "Remove item", False),
        ("row", "More about tea", False),
    ],
)
def test_controls_that_are_pressed_with_the_network_open(kind, label, is_pressed):
    control = Control("", kind, label, "", False)
    assert (reveals(control) and not may_act(control)) is is_pressed


@pytest.mark.parametrize(
    ("text", "is_placeholder"),
    [
        *((text, True) for text in ("Loading", "Shop\nLoading products...", "Wird geladen…")),
        ("Please wait…", True),
        ("Loading\nA kiln is loaded from the back, with the tallest pots on the top shelf.", False),
        ("Loading a kiln takes a day.", False),
    ],
)
def test_placeholders(text, is_placeholder):
    assert bool(Glance(text, False, False, True).placeholder) is is_placeholder


@pytest.mark.parametrize(
    ("href", "target"),
    [
        *((href, "/app") for href in ("#", "#top", "#/", "#!", "#!/", "#/#top")),
        ("#/a#top", "/app#/a"),
        ("#!a=1", "/app#!a=1"),
        ("#/café?b=2&utm_source=x&a=%7e", "/app#/caf%C3%A9?a=~&b=2"),
        ("?b=1&a=2#/A", "/app?a=2&b=1#/A"),
    ],
)
def test_the_keys_of_routes(href, target):
    assert canonical_key(resolve_with_route(href, f"{SITE}/app#/old")) == SITE + target


@pytest.mark.parametrize(
    ("target", "cue", "has_login", "acts"),
    [
        ("/#/upkeep/delete", "verb:Delete", True, False),
        ("/#/posts/7/delete", "", False, True),
        ("/#/Post/5", "verb:Edit", False, True),
        ("/#/logout", "logout:Log out", True, True),
        ("/#/logout", "logout:Log out", False, False),
        ("/?action=delete&id=5#/a", "", False, True),
    ],
)
def test_routes_that_act(target, cue, has_login, acts):
    entry = Entry.of(SITE + target, cue=cue, parent=f"{SITE}/#/Post/5/show")
    assert bool(action_in(entry, has_login=has_login)) is acts


@pytest.mark.parametrize(
    ("folder", "others", "is_chapter"),
    [("upkeep", 5, True), ("upkeep", 2, False), ("account", 9, False)],
)
def test_a_verb_among_chapters(folder, others, is_chapter):
    def link(name, cue=""):
        return Link(url := f"{SITE}/{folder}/{name}", url, name.title(), cue=cue)

    links = [link("delete", "verb:Delete"), *(link(f"part-{n}") for n in range(others))]
    marked = with_chapters(links)[0]
    assert (action_in(Entry.of(marked.url, cue=marked.cue)) is None) is is_chapter
