"""MediaWiki from Debian, on SQLite, with the settings that its installer writes."""

import json
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.ground.application import PASSWORD, USER, WithAccounts, rows_of
from benchmarks.ground.pages import PAGES, SECTIONS, Page, in_section
from benchmarks.ground.php import php_server
from benchmarks.ground.processes import ORIGIN, run

_ROOT = Path("/usr/share/mediawiki")

# These make the installer's settings independent of where the folder is.
_PLACES = """
$wgSQLiteDataDir = __DIR__ . '/data';
$wgCacheDirectory = __DIR__ . '/cache';
$wgUploadDirectory = __DIR__ . '/images';
"""
_PRIVATE = "".join(
    f"$wgGroupPermissions['*']['{right}'] = false;\n" for right in ("read", "edit", "createaccount")
)


def _links(pages: list[Page] | tuple[Page, ...]) -> str:
    return "".join(f"* [[{page.title}]]\n" for page in pages)


def _edits() -> list[tuple[str, str, str]]:
    """Return each edit's title, author and text. Only a second author's can be rolled back."""
    lists = "".join(f"== {name} ==\n{_links(in_section(name))}" for name in SECTIONS)
    edits = [("Main Page", "Writer", f"Begin with [[Alias]].\n{lists}")]
    edits.append(("Alias", "Writer", f"#REDIRECT [[{PAGES[-1].title}]]"))
    for page in PAGES:
        links = f"\n\n== See also ==\n{_links(page.related)}"
        edits.append((page.title, "Writer", page.first_text + links))
        if page.is_revised:
            edits.append((page.title, USER.title(), page.text + links))
    return edits


class MediaWiki(WithAccounts):
    name = "mediawiki"
    needs = ("php", str(_ROOT))
    login = "/index.php?title=Special:UserLogin"
    logout = "UserLogout"

    def path_of(self, page: Page) -> str:
        return f"/index.php/{page.title.replace(' ', '_')}"

    @property
    def _settings(self) -> Path:
        return self.folder / "LocalSettings.php"

    @property
    def _env(self) -> dict[str, str]:
        return {"MW_CONFIG_FILE": str(self._settings), "MW_INSTALL_PATH": str(_ROOT)}

    def _maintain(self, script: str | Path, *arguments: object, stdin: str = "") -> None:
        run("php", _ROOT / "maintenance" / script, *arguments, env=self._env, stdin=stdin)

    def fill(self) -> None:
        database = ("--dbtype", "sqlite", "--dbname", "wiki", "--dbpath", self.folder / "data")
        places = ("--confpath", self.folder, "--server", ORIGIN, "--scriptpath", "")
        self._maintain("install.php", *database, *places, "--pass", PASSWORD, "Handbook", USER)
        written = self._settings.read_text().replace(f"'{self.folder}/", "__DIR__ . '/")
        self._settings.write_text(written + _PLACES)
        self._maintain(Path(__file__).with_name("mediawiki_fill.php"), stdin=json.dumps(_edits()))
        self._maintain("runJobs.php")

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        if private:
            self._settings.write_text(self._settings.read_text() + _PRIVATE)
        return php_server(self.folder, _ROOT, env=self._env)

    def content(self) -> set[str]:
        return rows_of(
            self.folder / "data/wiki.sqlite",
            *"revision archive logging page_restrictions ipblocks user_groups".split(),
            page="page_namespace, page_title, page_latest",
            recentchanges="rc_id, rc_patrolled",
            watchlist="wl_user, wl_namespace, wl_title",
            user="user_name, user_email",
            user_properties="*",
        )

    def end_sessions(self) -> None:
        self._maintain("invalidateUserSessions.php", "--user", USER)
