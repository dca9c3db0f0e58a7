"""A manual that Docute, a Vue application from npm, builds in the browser. Its routes are paths."""

import json
import shutil
from contextlib import AbstractContextManager

from benchmarks.ground import cache
from benchmarks.ground.application import Application
from benchmarks.ground.pages import PAGES, SECTIONS, Page, in_section
from benchmarks.ground.processes import BACK, server
from benchmarks.ground.repository import file_of

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>Handbook</title>
<link rel="stylesheet" href="/docute.css">
</head>
<body>
<div id="docute"></div>
<script src="/docute.js"></script>
<script>
new Docute({{target: "#docute", sourcePath: "/", router: {{mode: "history"}}, sidebar: {sidebar}}});
</script>
</body>
</html>
"""


class Docute(Application):
    name = "docute"
    needs = ("npm", "node", "chromium")
    arguments = ("--render", "auto")

    @classmethod
    def install(cls) -> None:
        cache.npm_install(cls.name, "docute@4.23.3", "serve@14.2.5")

    def path_of(self, page: Page) -> str:
        return f"/{page.section}/{page.slug}"

    def fill(self) -> None:
        site, sidebar = self.folder / "site", []
        for section in SECTIONS:
            (site / section).mkdir(parents=True)
            links = [{"title": p.title, "link": self.path_of(p)} for p in in_section(section)]
            sidebar.append({"title": section, "children": links})
        for page in PAGES:
            (site / file_of(page)).write_text(f"# {page.title}\n\n{page.text}\n")
        (site / "README.md").write_text("# Handbook\n\nNotes on country trades.\n")
        (site / "index.html").write_text(_INDEX.format(sidebar=json.dumps(sidebar)))
        for name in ("docute.js", "docute.css"):
            shutil.copy(cache.programs(self.name) / "node_modules/docute/dist" / name, site)

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        """Serve the files, and `index.html` with status 200 for any path that is not a file."""
        serve = cache.programs(self.name) / "node_modules/.bin/serve"
        options = ("--single", "--no-clipboard", "--listen", f"tcp://{BACK[0]}:{BACK[1]}")
        return server(serve, *options, "site", folder=self.folder, env={"NO_UPDATE_CHECK": "1"})
