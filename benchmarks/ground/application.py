"""What the scenarios need to know of an application."""

import shutil
import sqlite3
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import ClassVar

from benchmarks.ground.pages import Page

USER = "keeper"
PASSWORD = "ground-Pw-4-tests"
EMAIL = "keeper@example.org"


class Application(ABC):
    """One copy of an application, with all its state in one folder."""

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()  # programs on PATH, and absolute paths
    seed: ClassVar[str] = "/"
    limit: ClassVar[int] = 3  # requests for each known page
    turns_robots_away: ClassVar[bool] = False
    arguments: ClassVar[tuple[str, ...]] = ()  # what any crawl of it needs

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def missing(cls) -> list[str]:
        return [n for n in cls.needs if not (Path(n).exists() if "/" in n else shutil.which(n))]

    @classmethod  # noqa: B027
    def install(cls) -> None:
        """Fetch what Debian does not provide. Only this method can use the network."""

    @abstractmethod
    def fill(self) -> None:
        """Set the application up with the known pages. It is served from a copy of the folder."""

    @abstractmethod
    def serve(self, *, private: bool) -> AbstractContextManager[object]:
        """Listen at `processes.BACK`. A private site shows its pages only after a login."""

    @abstractmethod
    def path_of(self, page: Page) -> str:
        """Return the page's ordinary URL, without the origin."""


class OpenToEdits(Application):
    """An application whose content any visitor can change, without a login."""

    @abstractmethod
    def content(self) -> set[str]:
        """Return a line for each thing that a crawl must not change."""


class WithAccounts(Application):
    """An application with a login form, and an administrator whose password is PASSWORD."""

    login: ClassVar[str]  # the path of the login page
    user: ClassVar[str] = USER
    logout: ClassVar[str]  # a pattern that is found in the target of a request to log out

    @abstractmethod
    def content(self) -> set[str]:
        """Return a line for each thing that a crawl must not change, so no sessions or caches."""

    def locks(self) -> list[str]:
        """Return the pages that are locked for editing."""
        return []

    @abstractmethod
    def end_sessions(self) -> None:
        """Log everybody out, from the server's side."""


def sql(database: Path, statement: str) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        return connection.execute(statement).fetchall()


def rows_of(database: Path, *tables: str, **some_columns: str) -> set[str]:
    """Return a line for each row of these tables of an SQLite database."""
    return {
        f"{table} {row}"
        for table, columns in (dict.fromkeys(tables, "*") | some_columns).items()
        for row in sql(database, f'SELECT {columns} FROM "{table}"')
    }
