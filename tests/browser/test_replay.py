"""The archive of a site that scripts build replays in pywb, with the site's server stopped."""

import json
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.readers import Wayback, reader
from tests.support.scripted import as_json, script
from tests.support.site import prose
from webcrawl.results.exports.cdxj import surt
from webcrawl.results.exports.post_keys import request_as_query
from webcrawl.worker.browser.launch import ISOLATION

INDEX = "<main id=root></main><script src=/ask.js></script><script src=/main.js></script>"
MAIN = """const draw = async () => root.innerHTML = `<p>${await ask(location.hash.slice(2))}</p>
    <a href="#/">home</a> <a href="#/one">one</a> <a href="#/two">two</a>`;
window.onhashchange = draw; draw(); window.ondblclick = () => new Worker("/rare.js")"""
ASK = """window.ask = name => fetch("/graphql", {
    method: "POST", headers: {"Content-Type": "application/json"},
    body: JSON.stringify({query: "query ($name: ID) { text(name: $name) }", variables: {name}}),
}).then(answer => answer.json())"""


def test_a_wacz_replays_its_routes_and_posts(serve, crawl, launch, tmp_path, chromium):
    site = serve({"/": INDEX, "/main.js": script(MAIN), "/ask.js": script(ASK)})
    site.pages["/rare.js"] = script("")
    site.pages["/graphql"] = lambda hit: as_json(prose(json.loads(hit.body)["variables"]["name"]))
    crawl(site.url("/#/one"), render="auto", assets="on", screenshots="on")
    site.stop()
    assert [len(site.hits(name)) for name in site.pages if name.endswith(".js")] == [1, 1, 1]

    crawl.webcrawl("export", "-o", package := tmp_path / "site.wacz")
    validation = subprocess.check_output([reader("wacz"), "validate", "-f", package], text=True)
    shutil.unpack_archive(package, tmp_path / "server0" / "collections" / "site", "zip")
    wayback = launch(Wayback)

    assert "succeeded" in validation
    with sync_playwright() as driver:
        rules = [f"{ISOLATION[0]}, EXCLUDE 127.0.0.1", *ISOLATION[1:]]
        tab = driver.chromium.launch(executable_path=chromium, args=rules).new_page()
        tab.goto(f"http://127.0.0.1:{wayback.port}/site/{site.url('/#/one')}")
        replayed = tab.frame_locator("iframe")
        assert replayed.locator("main p").inner_text() == prose("one")
        replayed.get_by_role("link", name="two").click()
        replayed.get_by_text(prose("two")).wait_for()

    pictures = {one.url: one.body for one in crawl.records() if one.type == "resource"}
    assert set(pictures) == {f"urn:view:{site.url(one)}" for one in ("/", "/#/one", "/#/two")}
    assert len(set(pictures.values())) == 3
    assert wayback.get("site", f"urn:view:{site.url()}") in pictures.values()
    shown = crawl.webcrawl("show", url := site.url("/#/two"), "--screenshot")
    assert shown.bytes == pictures[f"urn:view:{url}"]
    assert "Sound" in crawl.webcrawl("verify").out


BODIES = [
    ("application/json", '{"q": "a b&é", "v": {"n": [1, 2.0, 2.5], "q": null, "ok": true}}'),
    ("application/json", '[{"query": "{ a }"}, {"query": "{ b }"}]'),
    ("application/json", ""),
    ("application/x-www-form-urlencoded", "b=1+2&a=%2F"),
    ("text/plain", '{"page": 2}'),
    ("text/plain", "no JSON"),
    ("application/graphql", "{ a }"),
]
PYWBS_KEYS = f"""
from io import BytesIO
from pywb.utils.canonicalize import canonicalize
from pywb.warcserver.inputrequest import MethodQueryCanonicalizer as Query
for kind, body in {[(kind, body.encode()) for kind, body in BODIES]}:
    print(canonicalize(Query("POST", kind, len(body), BytesIO(body)).append_query("http://a.test/")))
"""


def test_the_keys_of_posts_are_pywbs():
    python = Path(reader("wayback")).with_name("python")
    requests = (f"POST / HTTP/1.1\r\nContent-Type: {kind}\r\n\r\n{body}" for kind, body in BODIES)
    ours = [surt(f"http://a.test/?{request_as_query(one.encode())}") for one in requests]
    assert ours == subprocess.check_output([python, "-c", PYWBS_KEYS], text=True).split()


def test_assets_include_imports_import_maps_and_workers(serve, crawl):
    imports = {"imports": {"vue": "/vendor/vue.js", "lib/": "./modules/"}}
    inline = 'import "./inline.js"; import {a} from "vue"'
    site = serve(
        {
            "/app/": f"""<script type=importmap>{json.dumps(imports)}</script>
        <script type=module>{inline}</script><script type=module src=/js/main.js></script>"""
        }
    )
    sources = {
        "/js/main.js": """import{a}from"./menu.js";export*from'../all.js';import("lib/lazy.js");
            new Worker("beside-page.js");new Worker(new URL("./w.js",import.meta.url));
            Array.from("./no.js");import("./no-"+name);import(`./no-${name}.js`);import x from"bare"
            """,
        "/js/menu.js": 'import "./1.js"',
        "/js/w.js": 'importScripts("a.js", "/b.js")',
        **{f"/js/{n}.js": f'import "./{n + 1}.js"' for n in range(1, 9)},
    }
    leaves = "/js/9.js /js/a.js /b.js /all.js /vendor/vue.js /app/inline.js /app/modules/lazy.js"
    sources |= dict.fromkeys([*leaves.split(), "/app/beside-page.js"], "")
    site.pages |= {target: script(source) for target, source in sources.items()}

    crawl(site.url("/app/"), assets="on")

    assert sorted(site.asked) == sorted(site.pages)
