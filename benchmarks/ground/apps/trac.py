"""Trac from PyPI, with 40 tickets beside the help pages that every Trac has."""

import json
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.ground import cache
from benchmarks.ground.application import PASSWORD, USER, WithAccounts, rows_of, sql
from benchmarks.ground.pages import PAGES, Page
from benchmarks.ground.processes import BACK, run, server

_BIN = cache.programs("trac") / "bin"

# Trac leaves logins to the web server. This plugin is the usual way to give it a form.
_LOGIN_FORM = """
[components]
trac.web.auth.loginmodule = disabled
acct_mgr.api.accountmanager = enabled
acct_mgr.db.sessionstore = enabled
acct_mgr.pwhash.htdigesthashmethod = enabled
acct_mgr.web_ui.loginmodule = enabled
acct_mgr.web_ui.resetpwstore = disabled

[account-manager]
password_store = SessionStore
hash_method = HtDigestHashMethod
reset_password = false
"""


def _ticket(page: Page) -> dict[str, str]:
    related = " and ".join(f"#{other.number}" for other in page.related)
    return {
        "summary": page.title,
        "description": f"{page.text}\n\nSee also {related}.",
        "type": ("defect", "enhancement", "task")[page.number % 3],
        "component": f"component{page.number % 2 + 1}",
        "milestone": f"milestone{page.number % 4 + 1}",
        "keywords": page.section,
        "comment": "This needs another look." if page.is_revised else "",
    }


class Trac(WithAccounts):
    name = "trac"
    limit = 6
    login = "/login"
    logout = "^/logout"

    @classmethod
    def install(cls) -> None:
        # Trac imports pkg_resources, which later versions of setuptools lack.
        cache.pip_install(cls.name, "Trac==1.6", "TracAccountManager==0.6.0", "setuptools<81")

    def path_of(self, page: Page) -> str:
        return f"/ticket/{page.number}"

    @property
    def _project(self) -> Path:
        return self.folder / "project"

    @property
    def _database(self) -> Path:
        return self._project / "db/trac.db"

    def _admin(self, *arguments: str) -> None:
        run(_BIN / "trac-admin", self._project, *arguments)

    def fill(self) -> None:
        (self.folder / "login.ini").write_text(_LOGIN_FORM)
        self._admin("initenv", "Handbook", "sqlite:db/trac.db", f"--config={self.folder}/login.ini")
        self._admin("permission", "add", USER, "TRAC_ADMIN")
        script = Path(__file__).with_name("trac_fill.py")
        tickets = json.dumps([_ticket(page) for page in PAGES])
        run(_BIN / "python", "-I", script, self._project, USER, PASSWORD, stdin=tickets)

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        if private:
            self._admin("permission", "remove", "anonymous", "*")
        options = ("--single-env", "--hostname", BACK[0], "--port", BACK[1])
        return server(_BIN / "tracd", *options, self._project, folder=self.folder)

    def content(self) -> set[str]:
        tables = "ticket ticket_change wiki milestone component version enum report permission"
        return rows_of(self._database, *tables.split(), "attachment", "notify_subscription")

    def end_sessions(self) -> None:
        sql(self._database, "DELETE FROM auth_cookie")
