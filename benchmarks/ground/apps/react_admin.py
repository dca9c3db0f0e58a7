"""A react-admin application, from npm, whose records come from a GraphQL server by POST.

Its routes are in the URL's fragment. The rows of its list and the buttons that turn the list's
pages have click handlers, and are not links.
"""

import json
from contextlib import AbstractContextManager, closing
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.ground import cache
from benchmarks.ground.application import OpenToEdits
from benchmarks.ground.pages import PAGES, Page
from benchmarks.ground.processes import BACK, run, server

_CLIENT = (
    "react-admin@5.15.7",
    "ra-data-graphql-simple@5.15.0",
    "graphql@15.11.0",
    "react@19.3.1",
    "react-dom@19.3.1",
    "@mui/material@9.6.0",
    "@mui/icons-material@9.6.0",
    "react-router@7.18.8",
    "react-router-dom@7.18.8",
    "esbuild@0.28.2",
)
# The server is installed apart from the client, since it needs another major version of graphql.
_SERVER = "json-graphql-server"

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>Handbook</title>
<script type="module" src="/app.js"></script>
</head>
<body>
<div id="root"></div>
</body>
</html>
"""


def _packages_of(name: str) -> dict[str, str]:
    """Return the environment in which a script outside an installation finds its packages."""
    return {"NODE_PATH": str(cache.programs(name) / "node_modules")}


class ReactAdmin(OpenToEdits):
    name = "react-admin"
    needs = ("npm", "node", "chromium")
    arguments = ("--render", "auto")

    @classmethod
    def install(cls) -> None:
        cache.npm_install(cls.name, *_CLIENT)
        cache.npm_install(_SERVER, "json-graphql-server@3.3.2", "express@5.2.1")

    def path_of(self, page: Page) -> str:
        return f"/#/Post/{page.number}/show"

    def fill(self) -> None:
        site = self.folder / "site"
        run(
            cache.programs(self.name) / "node_modules/.bin/esbuild",
            Path(__file__).with_name("react_admin_app.jsx"),
            *("--bundle", "--minify", "--format=esm", "--jsx=automatic"),
            f"--outfile={site / 'app.js'}",
            env=_packages_of(self.name),
        )
        (site / "index.html").write_text(_INDEX)
        posts = [
            {"id": page.number, "title": page.title, "section": page.section, "body": page.text}
            for page in PAGES
        ]
        (self.folder / "data.json").write_text(json.dumps({"posts": posts}))

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        script = Path(__file__).with_name("react_admin_server.cjs")
        return server("node", script, *BACK, folder=self.folder, env=_packages_of(_SERVER))

    def content(self) -> set[str]:
        query = json.dumps({"query": "{ allPosts { id title section body } }"})
        with closing(HTTPConnection(*BACK, timeout=30)) as back:
            back.request("POST", "/graphql", query, {"Content-Type": "application/json"})
            return {json.dumps(post) for post in json.load(back.getresponse())["data"]["allPosts"]}
