"""A site with one fault for each check, and its twin in which each is mended."""

import json
from urllib.parse import urljoin

from tests.support.site import Reply, plain, prose, redirect

PNG = Reply(b"\x89PNG", type="image/png")
CSS = "text/css"


def page(name, body="", *, head="", title=None, description=None, h1=None, start=None):
    """Return a page that passes every check, apart from what the arguments change."""
    title = f"About {name}" if title is None else title
    description = f"All there is to say of {name}." if description is None else description
    start = start or '<html lang="en"><meta name="viewport" content="width=device-width">'
    h1 = f"<h1>{name}</h1>" if h1 is None else h1
    described = f'<meta name="description" content="{description}">'
    return (
        f"<!doctype html>{start}<title>{title}</title>{described}{head}{h1}<p>{prose(name)}{body}"
    )


def a(target, text="onward"):
    return f' <a href="{target}">{text}</a>'


def canonical(target):
    return f'<link rel="canonical" href="{target}">'


def translations(**targets):
    links = (f'hreflang="{code.replace("_", "-")}" href="{to}"' for code, to in targets.items())
    return "".join(f'<link rel="alternate" {link}>' for link in links)


def urlset(site, targets):
    entries = "".join(f"<url><loc>{urljoin(site.url(), target)}</loc></url>" for target in targets)
    return Reply(f"<urlset>{entries}</urlset>", type="application/xml")


def plant(site, insecure, outside, private, *, is_clean):
    """Fill a secure site and an outside one. It also links to `insecure` and to `private`."""

    def either(faulty, mended=""):
        return mended if is_clean else faulty

    noindex = '<meta name="robots" content="noindex">'
    data = json.dumps({"@type": "Thing", "name": "Tea"})
    bodies = {
        "dead": a(either("/gone", "/"), "the tide table"),
        "soft": a(either("/no-such-thing", "/")),
        "outside": a(outside.url(either("/gone", "/"))),
        "loop": a(either("/round", "/")),
        "malformed": a(either("http://[oops/", "/")),
        "image": f'<img src="{either("/lost.png", "/a.png")}" alt="A gull">',
        "script": f'<script src="{either("/lost.js", "/a.js")}"></script>',
        "fallback": either('<script src="/app.js"></script><img src="/empty.png" alt="">'),
        "disk": either(r'<img src="C:\logo.png" alt="">' + a("file:///price.pdf")),
        "styled": '<link rel="stylesheet" href="/a.css">',
        "mixed": f'<img src="{either(outside.url("/a.png"), "/a.png")}" alt="">',
        "fragment": a(either("/dead#nowhere", "/fragment#here")) + '<p id="here">' + a("#here"),
        "forbidden": a(either("/locked", "/")),
        "private": a(either(private.url(), "/")),
        "chain": a(either("/first", "/")),
        "moved": a(either("/second", "/")),
        "temporary": a(either("/for-now", "/")),
        "outside-moved": a(outside.url(either("/moved", "/"))),
        "guarded": either(a(outside.url("/firewall")) + a(outside.url("/members"))),
        "insecure": a(either(insecure.url(), "/")),
        "vague": a("/dead", either("Click here", "Tides")),
        "alt": f"<img src=/a.png {either('', 'alt')}>",
        "heavy": either(f"<!-- {'x' * 1_100_000} -->"),
        "photo": f'<img src="{either("/large.png", "/a.png")}" alt="A bay">',
        "deep": a("/deep/2"),
    }
    heads = {
        "canonical-broken": canonical(either("/gone-too", "/canonical-broken")),
        "canonical-chained": canonical(either("/canonical-elsewhere", "/canonical-chained")),
        "canonical-elsewhere": canonical(either("/dead", "/canonical-elsewhere")),
        "canonical-noindex": either(canonical("/noindex")),
        "canonical-abroad": either(canonical(outside.url())),
        "canonical-conflict": canonical("/canonical-conflict") + canonical(either("/", "")),
        "noindex": either(noindex),
        "code": translations(x_default="/code", **{either("en_UK", "en_GB"): "/code"}),
        "en": translations(en="/en", de="/de", fr=either("/no-french", "/de")),
        "de": translations(de="/de", **either({}, {"en": "/en"})),
        "shared": f'<meta property="og:image" content="{site.url(either("/no.png", "/a.png"))}">',
        "data": f'<script type="application/ld+json">{either(data[:-1] + ",}", data)}</script>',
        "forward": either('<meta http-equiv="refresh" content="0; url=/dead">'),
    }
    others = {
        "untitled": {"title": either("", None)},
        "wordy": {"title": either("word " * 20, None), "description": either("word " * 50, None)},
        "same-1": {"title": either("Home", None), "description": either("Welcome", None)},
        "same-2": {"title": either("Home", None), "description": either("Welcome", None)},
        "undescribed": {"description": either("", None)},
        "headless": {"h1": either("", None)},
        "two-headed": {"h1": "<h1>One</h1>" + either("<h1>Two</h1>")},
        "bare": {"start": either("<html>", None)},
        "slow": {},
    }
    pages = {f"/{name}": page(name, body) for name, body in bodies.items()}
    pages |= {f"/{name}": page(name, head=head) for name, head in heads.items()}
    pages |= {f"/{name}": page(name, **changes) for name, changes in others.items()}
    pages["/slow"] = Reply(pages["/slow"], after=either(1.6, 0))
    pages["/dead-copy"] = either(pages["/dead"], page("copy"))
    listed = ["/dead", "/noindex", "/canonical-elsewhere", "/orphan"]
    listed += either(["/withdrawn", "/second", private.url("/built-wrong")], [])
    home = page("home", "".join(a(target, target) for target in pages) + either("", a("/orphan")))
    sitemaps = ["/sitemap.xml", *either(["/lost-map.xml"], [])]
    site.pages = pages | {
        "/": home,
        "/orphan": page("orphan"),
        **{f"/deep/{n}": page(f"deep {n}", a(f"/deep/{n + 1}")) for n in (2, 3)},
        "/deep/4": page("deep 4", either(a("/deep/5"))),
        "/deep/5": page("deep 5"),
        "/no-such-thing": "<title>Page not found | Tides</title><p>Try the search.",
        "/round": redirect("/about", 301),
        "/about": redirect("/round", 301),
        "/first": redirect("/second", 301),
        "/second": redirect("/dead", 301),
        "/for-now": redirect("/dead", 302),
        "/locked": Reply("No.", 403),
        "/a.png": PNG,
        "/empty.png": Reply(type="image/png"),
        "/app.js": "<!doctype html><title>Tides</title><div id=app></div>",
        "/large.png": Reply(b"\x89PNG" + bytes(600_000), type="image/png"),
        "/a.js": Reply("", type="text/javascript"),
        "/a.css": Reply(f"p {{ background: url({either('/none.png', '/a.png')}) }}", type=CSS),
        "/robots.txt": plain("".join(f"Sitemap: {site.url(one)}\n" for one in sitemaps)),
        "/sitemap.xml": urlset(site, listed),
    }
    outside.pages = {
        "/": "Hello",
        "/a.png": PNG,
        "/moved": redirect("/", 301),
        "/firewall": Reply("Just a moment", 403),
        "/members": redirect("/login?next=/members"),
        "/login": '<input type="password">',
    }
