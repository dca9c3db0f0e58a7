"""Sites without an end, and honest ones that look like them. Each maps a Hit to a reply."""

import calendar
import re
import secrets
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.site import article, links, prose

_FACETS = {
    "colour": ["red", "green", "blue", "black", "white"],
    "size": ["small", "medium", "large", "huge"],
    "brand": ["acme", "bolt", "crane", "delta", "ember"],
    "fabric": ["wool", "silk", "linen"],
    "sort": ["name", "price", "newest"],
}
_PRODUCTS = [
    {"id": n}
    | {name: values[(n * 7 + n // len(values)) % len(values)] for name, values in _FACETS.items()}
    for n in range(24)
]
PRODUCTS = [f"/product/{product['id']}" for product in _PRODUCTS]


def query(hit):
    return dict(parse_qsl(urlsplit(hit.target).query))


def endless_calendar(hit):
    if not hit.target.startswith("/events"):
        return None
    year, month = int(query(hit).get("y", 2026)), int(query(hit).get("m", 6))
    name = f"{calendar.month_name[month]} {year}"
    if "d" in query(hit):
        return f"<title>{query(hit)['d']} {name}</title><p>Nothing is planned for this day.</p>"
    days = "".join(
        f'<td><a href="?y={year}&m={month}&d={day}">{day}</a>'
        for day in range(1, calendar.monthrange(year, month)[1] + 1)
    )
    around = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
    steps = "".join(
        f'<a href="?y={y}&m={m + 1}">{calendar.month_name[m + 1]}</a>' for y, m in around
    )
    return f"<title>Events in {name}</title><h1>{name}</h1>{steps}<table>{days}</table>"


def growing_path(hit):
    """No segment repeats, and no page is a copy of another."""
    if hit.target.startswith("/ev/"):
        children = (f"{secrets.token_hex(2)}/" for _ in range(2))
        return f"<title>{hit.target}</title><p>You are in {hit.target}</p>{links(*children)}"
    return None


def unknown_session(hit):
    path = urlsplit(hit.target).path
    if not path.startswith("/board"):
        return None
    visitor = secrets.token_hex(12)
    others = "".join(f'<a href="/board/{n}?zq={visitor}">topic {n}</a>' for n in range(20))
    return article(path) + others


def faceted_listing(hit):
    if hit.target in PRODUCTS:
        return article(hit.target)
    if not hit.target.startswith("/shop"):
        return None
    chosen = query(hit)
    filters = "".join(
        f'<li><a href="/shop?{urlencode(chosen | {name: value})}">{value}</a>'
        for name, values in _FACETS.items()
        for value in values
    )
    shown = [p for p in _PRODUCTS if all(p[n] == v for n, v in chosen.items() if n != "sort")]
    rows = "".join(
        f'<li><a href="/product/{p["id"]}">{prose(p["id"], 2)}</a><p>{prose(-p["id"], 12)}</p>'
        for p in sorted(shown, key=lambda p: prose(f"{p['id']}{chosen.get('sort')}", 1))
    )
    heading = f"Shop: {' '.join(chosen.values())}"
    return f"<title>{heading}</title><h1>{heading}</h1><ul>{filters}</ul><ul>{rows}</ul>"


def catalogue(pages, per_page):
    """Honest, though its items differ in little but their numbers."""

    def answer(hit):
        if number := query(hit).get("id"):
            facts = f"Part {number} weighs {int(number) * 37 % 991} g. It is in stock."
            return f"<title>Part {number}</title><h1>Part {number}</h1><p>{facts}</p>"
        if not hit.target.startswith("/list?"):
            return None
        page = int(query(hit)["page"])
        items = [f"/item?id={n}" for n in range((page - 1) * per_page, page * per_page)]
        onward = [f"/list?page={page + 1}"] if page < pages else []
        return f"<title>Catalogue</title>{links(*onward, *items)}"

    return answer


def calendar_with_extras(hit):
    """Each month has a pixel with a cache buster, and a link to a page that is always the same."""
    if hit.target.startswith("/print/"):
        return "<p>Please log in.</p>"
    if (page := endless_calendar(hit)) and "d" not in query(hit):
        serial = int(query(hit).get("y", 2026)) * 12 + int(query(hit).get("m", 6))
        page = re.sub("<td>.*</a>", "", page)
        return (
            f'{page}<a href="/print/{serial}">Print</a><img src="/p.gif?r={secrets.token_hex(3)}">'
        )
    return page


def relative_menu(hit):
    """Any path under the menu's entries answers, with the same relative menu."""
    menu = [f"{name}/" for name in ("ev", "news", "team", "jobs", "press", "legal")]
    if hit.target[1:].startswith(tuple(menu)):
        root = links(*(f"/{entry}" for entry in menu))
        return article(hit.target.split("/")[-2]) + links(*menu) + root
    return None


def session_in_path(template):
    def answer(hit):
        if found := re.search(r"/board(/\d+)?", hit.target):
            visitor = secrets.token_hex(12)
            targets = (template.format(n=n, visitor=visitor) for n in range(20))
            return article(found[0]) + "".join(f'<a href="{t}">topic</a>' for t in targets)
        return None

    return answer


def facets_in_path(hit):
    def as_path(link):
        chosen = dict(parse_qsl(link[1]))
        return "/shop/" + "/".join(f"{name}-{chosen[name]}" for name in _FACETS if name in chosen)

    if not hit.target.startswith("/shop"):
        return faceted_listing(hit)
    chosen = urlencode([tuple(s.split("-")) for s in hit.target.split("/")[2:]])
    page = faceted_listing(replace(hit, target=f"/shop?{chosen}"))
    return re.sub(r'/shop\?([^"]*)', as_path, page)
