"""Gitea from conda-forge, on SQLite, with one repository of 40 files."""

import shutil
from contextlib import AbstractContextManager

from benchmarks.ground import cache, repository
from benchmarks.ground.application import EMAIL, PASSWORD, USER, WithAccounts, rows_of
from benchmarks.ground.pages import Page
from benchmarks.ground.processes import BACK, ORIGIN, run, server

_PROGRAM = cache.programs("gitea") / "bin/gitea"

# Gitea's web installer also chooses files for sessions. Paths are relative to the folder.
_SETTINGS = f"""
; Whoever starts the proving ground is root inside its namespace.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = {BACK[0]}
HTTP_PORT = {BACK[1]}
ROOT_URL = {ORIGIN}/

[database]
DB_TYPE = sqlite3

[session]
PROVIDER = file

[security]
INSTALL_LOCK = true
"""


class Gitea(WithAccounts):
    name = "gitea"
    needs = ("git",)
    limit = 6
    login = "/user/login"
    logout = "^/user/logout"

    @classmethod
    def install(cls) -> None:
        cache.conda_install(cls.name, "gitea=1.25.5")

    def path_of(self, page: Page) -> str:
        return f"/{USER}/{repository.NAME}/src/branch/main/{repository.file_of(page)}"

    def _command(self, *arguments: str) -> tuple[object, ...]:
        places = ("--work-path", self.folder, "--config", self.folder / "app.ini")
        return _PROGRAM, *places, *arguments

    def fill(self) -> None:
        (self.folder / "app.ini").write_text(_SETTINGS)
        run(*self._command("migrate"))
        account = ("--username", USER, "--password", PASSWORD, "--email", EMAIL, "--admin")
        run(*self._command("admin", "user", "create", *account, "--must-change-password=false"))
        repository.build(work := self.folder / "work")
        remote = f"http://{USER}:{PASSWORD}@{BACK[0]}:{BACK[1]}/{USER}/{repository.NAME}.git"
        with self._serve("[repository]\nENABLE_PUSH_CREATE_USER = true\n"):
            public = ("--push-option", "repo.private=false")
            repository.git(work, "push", *public, remote, "main", "draft", "v1.0")
            run(*self._command("manager", "flush-queues"))

    def _serve(self, settings: str) -> AbstractContextManager[None]:
        (self.folder / "app.ini").write_text(_SETTINGS + settings)
        return server(*self._command("web"), folder=self.folder)

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        return self._serve("[service]\nREQUIRE_SIGNIN_VIEW = true\n" if private else "")

    def content(self) -> set[str]:
        bare = self.folder / f"data/gitea-repositories/{USER}/{repository.NAME}.git"
        return set(repository.git(bare, "show-ref").splitlines()) | rows_of(
            self.folder / "data/gitea.db",
            *"issue comment star watch follow label milestone webhook".split(),
            release="tag_name, title, note, sha1, is_draft",
            repository="name, description, is_private, is_archived, default_branch",
            user="name, email, is_admin, is_active, theme, diff_view_style",
        )

    def end_sessions(self) -> None:
        for folder in self.folder.glob("data/sessions/*"):
            shutil.rmtree(folder)
