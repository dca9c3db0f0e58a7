"""What is read from pages that scripts build. One crawl serves all the tests."""

import json
import re
from types import SimpleNamespace

import pytest

from tests.support.crawling import Crawl
from tests.support.scripted import as_json, page, script
from tests.support.site import Reply, Site, article, in_turn, links, prose, redirect

pytestmark = pytest.mark.xdist_group("rendered content")

ROWS = [f"Row {n} {prose(n, 8)}" for n in range(40)]
LIST = f"""const rows = {json.dumps(ROWS)}; let count = 0;
    const item = text => `<p style="height: 100px; margin: 0">${{text}}</p>`;
    const more = () => root.insertAdjacentHTML(
        "beforeend", rows.slice(count, count += 10).map(item).join(""));"""
ROOT = '<div id="root"></div>'
SHOWS_ALL_ROWS = {
    "/load-more": page(
        f"""{LIST} more(); b.onclick = () => fetch("/ok?" + count).then(() => {{
            more(); b.hidden = count >= 40 }})""",
        ROOT + "<button id=b>Mehr laden</button>",
    ),
    "/named": page(f"{LIST} more(); b.onclick = more", ROOT + "<span id=b class=on>+</span>"),
    "/scroll": page(
        f"""{LIST} more(); let timer; onscroll = () => {{ clearTimeout(timer);
        timer = setTimeout(() => scrollY + innerHeight > root.offsetHeight - 50 && more(), 300)
        }}"""
    ),
    "/observed": page(
        f"""{LIST.replace("100px", "9px")} new IntersectionObserver(
            ([seen]) => seen.isIntersecting && more()).observe(end)""",
        ROOT + "<hr id=end>",
    ),
    "/recycled": page(
        f"""{LIST} const draw = () => [...root.children].forEach((row, n) => {{
            const at = Math.min(Math.floor(box.scrollTop / 100), 34) + n;
            row.textContent = rows[at]; root.style.paddingTop = (at - n) * 100 + "px" }});
        show(rows.slice(0, 6).map(item).join("")); box.onscroll = draw""",
        '<div id=box style="height: 400px; overflow: auto; overflow-anchor: none">'
        '<div id=root style="height: 4000px; box-sizing: border-box"></div></div>',
    ),
    "/paged": page(
        f"""{LIST} (b.onclick = () => {{ show(""); more(); b.disabled = count >= 40;
            where.textContent = `Page ${{count / 10}} of 4` }})()""",
        ROOT + "<div id=where></div><button id=b>Next</button>",
    ),
    "/tabs": page(
        f"""{LIST} const draw = at => show([0, 1, 2, 3].map(n =>
            `<button role=tab aria-selected=${{n == at}} onclick="draw(${{n}})">T${{n}}</button>`
        ).join("") + `<div>${{rows.slice(at * 10, at * 10 + 10).map(item).join("")}}</div>`);
        draw(0)"""
    ),
    "/numbered": page(
        f"""{LIST} const go = n => {{ show(""); count = n * 10; more() }}; go(0)""",
        ROOT
        + "<nav class=pagination>"
        + "".join(f"<button onclick=go({n})>{n + 1}</button>" for n in range(4))
        + "</nav><form><input name=children></form>",
    ),
    "/more-in-tabs": page(
        f"""{LIST} const draw = (at, size) => show([0, 1].map(n => `<button role=tab
            aria-selected=${{n == at}} onclick="draw(${{n}}, 10)">T${{n}}</button>`).join("") +
            `<div>${{rows.slice(at * 20, at * 20 + size).map(item).join("")}}</div>
            <p><button onclick="draw(${{at}}, 20)">Load more</button>`); draw(0, 10)"""
    ),
    "/sections-in-tabs": page(
        f"""{LIST} const draw = (at, isOpen) => show([0, 1].map(n => `<button role=tab
            aria-selected=${{n == at}} onclick="draw(${{n}})">T${{n}}</button>`).join("") +
            `<h3><button aria-expanded=${{!!isOpen}} onclick="draw(${{at}}, 1)">Sizes</button></h3>
            ${{isOpen ? rows.slice(at * 20, at * 20 + 20).map(item).join("") : ""}}`); draw(0)"""
    ),
    "/accordion": page(
        f"""{LIST} const open_ = at => show([0, 1, 2, 3].map(n => `<section><h2><button
            aria-expanded=${{n == at}} onclick="open_(${{n}})">Delete part ${{n}}</button>
            </h2>${{n == at ? rows.slice(n * 10, n * 10 + 10).map(item).join("") : ""}}</section>`
        ).join("")); open_(0)"""
    ),
}
LOADING = '<div id="root">Loading…</div>'
SAY = "show('<p>TEXT</p>')"
SHOWS_ITS_TEXT = {
    "/late": page(f"setTimeout(() => {SAY}, 3000)", LOADING),
    "/very-late": page(f"setTimeout(() => {SAY}, 20000)", LOADING),
    "/unannounced": page(f"setTimeout(() => {SAY}, 2500)", f"<p>{prose('intro', 60)}</p>{ROOT}"),
    "/restless": page(f"{SAY}; setInterval(() => c.append('.'), 30)", ROOT + "<i id=c></i>"),
    "/polling": page(f"{SAY}; setInterval(() => fetch('/poll?' + Date.now()), 500)"),
    "/impatient": page(
        f"""fetch("/slow", {{signal: AbortSignal.timeout(300)}}).then(
            () => {SAY}, () => show("Something went wrong"))"""
    ),
    "/graphql-page": page(f"post('/graphql', {{query: '{{ text }}'}}).then(() => {SAY})"),
    "/search-page": page(f"post('/api/search', {{q: 'tea'}}).then(() => {SAY})"),
    "/flaky": page(f"post('/api/list', {{}}).then(ok => ok ? {SAY} : show('An error occurred'))"),
    "/worker": page(f"new Worker('/worker.js').onmessage = () => {SAY}"),
    "/moved-module": f'{ROOT}<script type=module src="/old/main.js"></script>',
    "/shadow": page(
        """root.attachShadow({mode: "open"}).innerHTML =
            "<p><slot></slot></p><x-in id=n></x-in>"; root.append("TEXT");
        root.shadowRoot.getElementById("n").attachShadow({mode: "open"}).innerHTML =
            "<a href=/in-shadow>on</a>" """
    ),
    "/framed": f'<p>{prose("around", 30)}</p><iframe src="/deep/frame"></iframe>',
    "/banner": page(
        SAY,
        f"""{ROOT}<div style="position: fixed; bottom: 0"><p>We use cookies to improve your
        experience of this site, and to measure it.</p><button onclick="fetch('/yes')">Accept
        all</button><button onclick="fetch('/yes')">Show more</button></div>""",
    ),
    "/cookie-recipe": page(
        SAY, f"<div class=cookie-recipe><h2>Cookies</h2>{ROOT}<button>Okay</button></div>"
    ),
    "/fixed": page(
        SAY,
        f'<div style="position: fixed"><h2>Chocolate cookies</h2>{ROOT}<button>OK</button></div>',
    ),
    **{
        f"/own-data-{n}": page(
            f"""document.cookie = "item=/own-data-{n}";
            fetch("/current").then(answer => answer.text()).then(show)"""
        )
        for n in (1, 2)
    },
    "/about-errors": page("show('<h1>Loading</h1><p>Something went wrong</p><p>TEXT</p>')"),
}
NEVER_BUILT = {
    "/stuck": (page("fetch('/missing')", LOADING), "still said 'Loading…'"),
    "/stuck-too": (page("fetch('/missing')", LOADING), "/missing answered 404"),
    "/mutating": (
        page("post('/gql', {query: 'mutation {x}'}).catch(() => show('Something went wrong'))"),
        "was refused as mutation",
    ),
    "/turned-away": (page("fetch('/401').then(() => location = '/arrival')", LOADING), "401"),
    "/spinning": (page("fetch('/missing'); show('<div class=spinner></div>')"), "a spinner"),
}
PARTLY_BUILT = {
    "/half": page("post('/errors', {query: '{ a }'}).then(() => show('Something went wrong'))"),
    "/barred-more": page("", "<button onclick=fetch('/401')>Load more</button>"),
}
ROUTER = """const draw = () => show(location.hash.length > 3 || location.hash == "#/a"
    ? `<p>${texts[location.hash]}</p><h2 id=top></h2><a href="${location.hash}?id=top">up</a>`
    : '<p>Routes</p><a href="#/a">a</a><a href="#!/b">b</a><a href="#/delete">Delete</a>' +
      '<a href="#part">part</a><a href="#/">home</a>'); (onhashchange = draw)()"""
ROUTES = ["#/a", "#!/b", "#/delete", "#/seed"]
HISTORY = page(
    f"""show(`<p>{prose("history")}</p><button id=a>About us</button>
        <div id=b style="cursor: pointer">Team</div><button id=c>Read more</button>`);
    const go = path => () => {{ show("<p>Elsewhere</p>"); history.pushState(null, "", path) }};
    a.onclick = go("/about"); c.onclick = go("/story");
    b.onclick = () => import("/lazy.js").then(() => history.pushState(null, "", "/team"))"""
)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    pages = {name: text.replace("TEXT", prose(name, 60)) for name, text in SHOWS_ITS_TEXT.items()}
    pages |= {name: html.replace("Row ", f"Row {name} ") for name, html in SHOWS_ALL_ROWS.items()}
    pages |= {name: html for name, (html, _) in NEVER_BUILT.items()}
    texts = json.dumps({route: prose(route) for route in ROUTES})
    pages |= {"/app": page(f"const texts = {texts}; {ROUTER}"), "/history": HISTORY}
    pages |= {name: article(name) + html for name, html in PARTLY_BUILT.items()}
    pages["/sends-on"] = page("location.replace('/arrival')", LOADING)
    site = Site({"/": article("home", *pages), **pages}, lambda hit: as_json(1))
    site.pages |= {name: article(name) for name in ("/about", "/team", "/story", "/arrival")}
    site.pages |= {
        **dict.fromkeys(("/missing", "/robots.txt", "/sitemap.xml", "/in-shadow", "/deep/near")),
        "/401": Reply(status=401),
        "/errors": as_json({"errors": [{"message": "No."}]}),
        "/current": lambda hit: prose(hit.headers["cookie"].removeprefix("item="), 60),
        "/lazy.js": script(""),
        "/slow": Reply(after=1.0),
        "/api/list": in_turn(as_json(False), as_json(True)),
        "/worker.js": script("setTimeout(() => postMessage(1), 600)"),
        "/old/main.js": redirect("/new/main.js"),
        "/new/main.js": script("import text from './text.js'; root.innerHTML = text"),
        "/new/text.js": script(f"export default '{prose('/moved-module', 60)}'"),
        "/deep/frame": page(f"show('<p>{prose('/framed', 60)}</p>{links('near')}')"),
    }
    crawl = Crawl(tmp_path_factory.mktemp("rendered"))
    options = {"click": ".on", "host_concurrency": 4, "WEBCRAWL_DUPLICATE_THRESHOLD": 1}
    ended = crawl(site, site.url("/app#/seed"), render="always", **options)
    site.stop()
    return SimpleNamespace(site=site, crawl=crawl, ended=ended, rows=crawl.rows(site))


@pytest.mark.parametrize("target", SHOWS_ITS_TEXT)
def test_the_content_is_waited_for(job, target):
    row = job.rows[target]
    assert (row["outcome"], row["reason"]) == ("stored", None)
    assert prose(target, 60) in row["text"]


@pytest.mark.parametrize("target", SHOWS_ALL_ROWS)
def test_every_row_is_kept_once_and_in_order(job, target):
    assert re.findall(r"Row \S+ (\d+)", job.rows[target]["text"]) == list(map(str, range(40)))
    assert job.rows[target]["reason"] is None


@pytest.mark.parametrize("target", NEVER_BUILT)
def test_a_placeholder_is_tried_again_and_never_stored(job, target):
    row = job.rows[target]
    assert (row["outcome"], row["reason"], row["text"]) == ("failed", "render_failed", None)
    assert len(job.site.hits(target)) == 2
    assert NEVER_BUILT[target][1] in job.crawl.webcrawl("explain", job.site.url(target)).out


@pytest.mark.parametrize("target", PARTLY_BUILT)
def test_a_page_that_lacks_a_part_is_kept_and_marked(job, target):
    assert (job.rows[target]["outcome"], job.rows[target]["reason"]) == ("stored", "render_failed")


def test_the_failures_are_the_only_warning(job):
    assert {name: one["count"] for name, one in job.crawl.warnings().items()} == {
        "render_failed": len(NEVER_BUILT) + len(PARTLY_BUILT)
    }


def test_each_route_is_a_page(job):
    routes = {url.removeprefix("/app"): row for url, row in job.rows.items() if "#" in url}
    assert {route: row["text"].partition("\n")[0] for route, row in routes.items()} == {
        route: prose(route) for route in ROUTES
    }
    assert not [target for target in job.site.asked if "#" in target]
    url, word = job.site.url("/app#!/b"), prose("#!/b").split()[0]
    assert url in job.crawl.webcrawl("search", word).out
    assert prose("#!/b") in job.crawl.webcrawl("show", url).out
    assert job.crawl.webcrawl("show", url, "--raw").out == job.site.pages["/app"]
    assert "unknown" in job.crawl.webcrawl("explain", job.site.url("/app#/no"), status=1).out
    assert "Sound" in job.crawl.webcrawl("verify").out


def test_addresses_that_scripts_set_are_found(job):
    found = ("/about", "/team", "/story", "/arrival", "/in-shadow", "/deep/near")
    assert [target for target in found if target not in job.rows] == []
    assert "Elsewhere" not in job.rows["/history"]["text"]
    assert (job.rows["/sends-on"]["reason"], job.rows["/sends-on"]["text"]) == (None, None)


def test_a_cookie_banner_is_left_out_and_not_answered(job):
    assert job.rows["/banner"]["text"] == prose("/banner", 60)
    assert not job.site.hits("/yes")


def test_polling_and_counters_are_bounded(job):
    assert 1 <= sum(target.startswith("/poll?") for target in job.site.asked) <= 4
    assert job.rows["/paged"]["text"].count(" of 4") <= 1
    assert job.rows["/accordion"]["text"].count("Delete part 1") <= 1
