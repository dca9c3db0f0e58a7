"""A manual that MkDocs builds with the Material theme, both from PyPI."""

from contextlib import AbstractContextManager

from benchmarks.ground import cache
from benchmarks.ground.application import Application
from benchmarks.ground.pages import PAGES, Page
from benchmarks.ground.processes import ORIGIN, run
from benchmarks.ground.repository import file_of
from benchmarks.ground.static import static_server

_SETTINGS = f"site_name: Handbook\nsite_url: {ORIGIN}/\ntheme:\n  name: material\n"


class MkDocs(Application):
    name = "mkdocs-material"

    @classmethod
    def install(cls) -> None:
        cache.pip_install(cls.name, "mkdocs-material==9.8.3")

    def path_of(self, page: Page) -> str:
        return f"/{page.section}/{page.slug}/"

    def fill(self) -> None:
        for page in PAGES:
            path = self.folder / "docs" / file_of(page)
            path.parent.mkdir(parents=True, exist_ok=True)
            links = "".join(f"- [{one.title}](../{file_of(one)})\n" for one in page.related)
            path.write_text(f"# {page.title}\n\n{page.text}\n\n## See also\n\n{links}")
        (self.folder / "docs/index.md").write_text("# Handbook\n\nNotes on country trades.\n")
        (settings := self.folder / "mkdocs.yml").write_text(_SETTINGS)
        run(cache.programs(self.name) / "bin/mkdocs", "build", "--config-file", settings)

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        return static_server(self.folder)
