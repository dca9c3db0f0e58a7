"""A manual that docsify, from npm, builds in the browser. Its routes are in the URL's fragment."""

import json
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.ground import cache
from benchmarks.ground.application import Application
from benchmarks.ground.pages import PAGES, SECTIONS, Page, in_section
from benchmarks.ground.repository import file_of
from benchmarks.ground.static import static_server

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>Handbook</title>
<link rel="stylesheet" href="core.min.css">
</head>
<body>
<div id="app"></div>
<script>window.$docsify = {{name: "Handbook", loadSidebar: {sidebar}}};</script>
<script src="docsify.min.js"></script>
</body>
</html>
"""


class Docsify(Application):
    name = "docsify"
    needs = ("npm", "chromium")
    arguments = ("--render", "auto")

    @classmethod
    def install(cls) -> None:
        cache.npm_install(cls.name, "docsify@5.0.0")

    def path_of(self, page: Page) -> str:
        return f"/#/{page.section}/{page.slug}"

    def fill(self) -> None:
        site, sidebar = self.folder / "site", []
        for section in SECTIONS:
            (site / section).mkdir(parents=True)
            sidebar.append(f"- {section}\n")
            sidebar += [f"  - [{page.title}]({file_of(page)})\n" for page in in_section(section)]
        for page in PAGES:
            (site / file_of(page)).write_text(f"# {page.title}\n\n{page.text}\n")
        (site / "_sidebar.md").write_text("".join(sidebar))
        (site / "README.md").write_text("# Handbook\n\nNotes on country trades.\n")
        self.add_docsify(site)

    def add_docsify(self, site: Path) -> None:
        """Turn a folder of Markdown files into a site."""
        sidebar = json.dumps((site / "_sidebar.md").exists())
        (site / "index.html").write_text(_INDEX.format(sidebar=sidebar))
        for name in ("docsify.min.js", "themes/core.min.css"):
            shutil.copy(cache.programs(Docsify.name) / "node_modules/docsify/dist" / name, site)

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        return static_server(self.folder)
