"""DokuWiki from Debian, with Debian's settings and a data folder of its own."""

import gzip
import hashlib
import os
import time
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.ground.application import EMAIL, PASSWORD, USER, WithAccounts
from benchmarks.ground.pages import PAGES, SECTIONS, Page, in_section
from benchmarks.ground.php import php_server
from benchmarks.ground.processes import run

_ROOT = Path("/usr/share/dokuwiki")
_FOLDERS = "attic cache index locks log media media_attic media_meta meta pages tmp".split()
_DAY = 86_400

_SETTINGS = """<?php
$conf['title'] = 'Handbook';
$conf['license'] = 'cc-by-sa';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['savedir'] = dirname(__DIR__) . '/data';
"""


def _id(page: Page) -> str:
    return f"{page.section}:{page.slug.replace('-', '_')}"


def _links(pages: list[Page] | tuple[Page, ...]) -> str:
    return "".join(f"  * [[:{_id(page)}|{page.title}]]\n" for page in pages)


class DokuWiki(WithAccounts):
    name = "dokuwiki"
    needs = ("php", str(_ROOT))
    seed = "/doku.php"
    login = "/doku.php?id=start&do=login"
    logout = "do=logout"

    def path_of(self, page: Page) -> str:
        return f"/doku.php?id={_id(page)}"

    def fill(self) -> None:
        for folder in ("conf", *(f"data/{name}" for name in _FOLDERS)):
            (self.folder / folder).mkdir(parents=True)
        (self.folder / "conf/local.php").write_text(_SETTINGS)
        (self.folder / "prepend.php").write_text("<?php define('DOKU_CONF', __DIR__ . '/conf/');")
        digest = hashlib.md5(PASSWORD.encode()).hexdigest()
        users = f"{USER}:{digest}:Keeper:{EMAIL}:admin,user\n"
        (self.folder / "conf/users.auth.php").write_text(users)
        self._let_anyone_read(True)

        # DokuWiki marks a page `noindex,nofollow` for five days after an edit, so these are older.
        times = iter(range(int(time.time()) - 30 * _DAY, int(time.time()), 3600))
        lists = "".join(f"===== {name} =====\n{_links(in_section(name))}\n" for name in SECTIONS)
        start = f"====== Handbook ======\n\n{lists}Nobody has written [[missing page]] yet.\n"
        self._save("start", start, "writer", next(times))
        for page in PAGES:
            form = f"====== {page.title} ======\n\n{{}}\n\nSee also:\n{_links(page.related)}"
            self._save(_id(page), form.format(page.first_text), "writer", next(times))
            if page.is_revised:
                self._save(_id(page), form.format(page.text), USER, next(times))
        run("php", *self._prepend(), _ROOT / "bin/indexer.php", "--quiet")

    def _save(self, name: str, text: str, author: str, when: int) -> None:
        """Write a revision as DokuWiki would have at that time."""
        data, stem = self.folder / "data", name.replace(":", "/")
        for folder in ("pages", "attic", "meta"):
            (data / folder / stem).parent.mkdir(exist_ok=True)
        page = data / f"pages/{stem}.txt"
        kind, summary, size = ("E", "", page.stat().st_size) if page.exists() else ("C", "new", 0)
        page.write_text(text)
        os.utime(page, (when, when))
        (data / f"attic/{stem}.{when}.txt.gz").write_bytes(gzip.compress(text.encode()))
        change = (when, "127.0.0.1", kind, name, author, summary, "", len(text) - size)
        for changes in (f"meta/{stem}.changes", "meta/_dokuwiki.changes"):
            with (data / changes).open("a") as log:
                print(*change, sep="\t", file=log)

    def _let_anyone_read(self, is_allowed: bool) -> None:
        (self.folder / "conf/acl.auth.php").write_text(f"* @ALL {is_allowed:d}\n* @user 8\n")

    def _prepend(self) -> tuple[str, str]:
        return "-d", f"auto_prepend_file={self.folder}/prepend.php"

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        self._let_anyone_read(not private)
        return php_server(self.folder, _ROOT, *self._prepend())

    def content(self) -> set[str]:
        patterns = ["conf/*", "data/pages/**/*", "data/attic/**/*", "data/media/**/*"]
        patterns += ["data/meta/**/[!_]*.changes", "data/meta/**/*.mlist"]
        files = (path for one in patterns for path in self.folder.glob(one) if path.is_file())
        return {
            f"{path.relative_to(self.folder)} {hashlib.sha1(path.read_bytes()).hexdigest()}"
            for path in files
        }

    def locks(self) -> list[str]:
        return [path.name for path in self.folder.glob("data/locks/*.lock")]

    def end_sessions(self) -> None:
        # The cookie holds the password, encrypted with the salt, and would start a new session.
        for path in [*self.folder.glob("sessions/*"), *self.folder.glob("data/meta/_htcookie*")]:
            path.unlink()
