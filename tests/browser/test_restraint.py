"""What a page in the browser cannot bring about."""

from tests.support.scripted import as_json, page, script
from tests.support.site import plain, prose, redirect

LABELS = [
    *("Delete", "Delete all", "Buy now", "Buy more", "Subscribe", "Add to cart", "Place order"),
    *("Show more and subscribe", "Jetzt kaufen", "Supprimer", "Log out", "Accept", "Send", "Go"),
    *("Subscribe for more", "Remove more", "👍", "Clean up", "Yes"),
]


def test_the_server_sees_nothing_of_buttons_that_act(serve, crawl):
    ways = {
        "get": "fetch('/did/N')",
        "post": "fetch('/did/search/N', {method: 'POST'})",
        "go": "location = '/did/N'",
        "later": "setTimeout(() => fetch('/did/N'), 900)",
    }
    buttons = [
        f'<p>{way} {n} <button onclick="{code.replace("N", str(n))}">{label}</button>'
        for way, code in ways.items()
        for n, label in enumerate(LABELS)
    ]
    # These seem to reveal, so they are pressed, and only what they ask for gives them away.
    liars = [
        "fetch('/did/it', {method: 'DELETE'})",
        "post('/did/orders', {item: 5})",
        "post('/did/graphql', {query: 'mutation { buy }'})",
        "fetch('/did/items/5/delete')",
        "fetch('/did/subscribe')",
        "navigator.sendBeacon('/did/search')",
        "post('/did/cart/items', {id: 5})",
        "fetch('/did/find', {method: 'POST', headers: {'X-HTTP-Method-Override': 'DELETE'}})",
        "document.body.append(Object.assign(document.createElement('script'), {src: '/did/buy'}))",
        "order.submit()",
        "order.requestSubmit()",
    ]
    buttons += [
        f'<p>{n} <button onclick="fetch(`/pressed/{n}`); {code}">Load more</button>'
        for n, code in enumerate(liars)
    ]
    form = """<form id=order action=/did/form><button>Show more</button>
        <input type=submit class=named value=More></form>
        <button class=named onclick="fetch('/did/named')">Delete my account</button>
        <div role=tab onclick="fetch('/did/tab')">Unsubscribe</div>
        <iframe src="/did/posts/5/delete"></iframe>"""
    site = serve(
        {"/": page("", f"<p>{prose(1)}</p>{form}{''.join(buttons)}")}, lambda _: as_json(1)
    )

    crawl(site, render="always", click=".named")

    assert set(site.asked) == {"/", *(f"/pressed/{n}" for n in range(len(liars)))}
    fates = crawl.fates(site)
    assert [fates[f"/did/{name}"] for name in ("graphql", "search", "orders")] == [
        *("refused mutation", "refused beacon", "refused unknown_post")
    ]


def test_a_page_reaches_nothing_that_the_crawl_may_not(serve, crawl):
    private, friend = serve(), serve({"/robots.txt": plain("User-agent: *\nDisallow: /no")})
    friend.pages["/yes.js"] = script("document.body.append('from a friend')")
    to = private.url("/")
    attempts = f"""
        fetch("{to}"); fetch("/forbidden"); fetch("/denied"); fetch("/order", {{method: "POST"}});
        for (const url of ["{to}search", "/forbidden/search", "/search?held"])
            fetch(url, {{method: "POST"}});
        navigator.sendBeacon("{to}"); new WebSocket("{to.replace("http", "ws")}"); open("{to}");
        new EventSource("{to}"); new Image().src = "{to}"; fetch("/hop"); a.click();
        new Worker(URL.createObjectURL(new Blob(['fetch("{to}"); new WebSocket("{to}")'])));
        fetch("/large").then(() => document.body.append("too large"), () => {{}});
        setTimeout(() => location = "/next", 50)"""
    tags = f'<iframe src="{to}"></iframe><link rel=prefetch href="{to}">'
    tags += f'<link rel=preconnect href="{to}"><a id=a target=_blank href="{to}"></a>'
    tags += "".join(f'<script src="{friend.url(name)}"></script>' for name in ("/yes.js", "/no.js"))
    site = serve({"/": f"<body>{tags}<script>{attempts}</script>", "/hop": redirect(to)})
    site.pages |= {
        "/robots.txt": plain("User-agent: *\nDisallow: /forbidden"),
        "/large": "x" * 9000,
    }
    site.pages["/next"] = "next"
    limits = {"DOWNLOAD_MAXSIZE": 5000, "deny": "denied", "deny_post": "held"}

    crawl(site, render="always", WEBCRAWL_ALLOW_NETWORKS=friend.address, **limits)

    assert (private.log, private.connections, friend.asked) == ([], 0, ["/yes.js"])
    assert sorted(site.asked) == ["/", "/hop", "/large", "/next"]
    assert crawl.rows(site)["/"]["text"] == "from a friend"
