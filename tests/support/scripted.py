"""Parts for sites that scripts build."""

import json

from tests.support.site import Reply, links, prose

BUILD = """
fetch("/api" + location.pathname, {headers: {"X-Key": "k"}}).then(r => r.json()).then(page => {
    document.title = page.title;
    document.querySelector("#root").innerHTML = page.body;
})
"""
SHELL = '<div id="root"></div><script src="/app.js"></script>'


def script(source):
    return Reply(source, type="text/javascript")


def as_json(value, **details):
    return Reply(json.dumps(value), type="application/json", **details)


def data(title, *targets, **details):
    return as_json({"title": title, "body": f"<p>{prose(title)}</p>{links(*targets)}"}, **details)


def page(source, markup='<div id="root"></div>'):
    """Return a page with a script, in which `show` fills #root and `post` sends JSON."""
    return f"""<!DOCTYPE html><body>{markup}<script>
        const show = html => root.innerHTML = html;
        const post = (url, body) => fetch(url, {{
            method: "POST", headers: {{"Content-Type": "application/json"}},
            body: JSON.stringify(body),
        }}).then(answer => answer.json());
        {source}</script>"""
