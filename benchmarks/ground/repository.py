"""A git repository of the known pages, with 16 commits, a second branch and a tag."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.ground.application import EMAIL, USER
from benchmarks.ground.pages import PAGES, Page
from benchmarks.ground.processes import run

NAME = "handbook"


def file_of(page: Page) -> str:
    return f"{page.section}/{page.slug}.md"


def git(folder: Path, *arguments: object, date: str = "") -> str:
    env = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    identity = ("-c", f"user.name={USER}", "-c", f"user.email={EMAIL}")
    return run("git", "-C", folder, *identity, *arguments, env=env)


def build(folder: Path) -> None:
    dates = (datetime(2024, 3, 1, tzinfo=UTC) + timedelta(days=3 * n) for n in range(100))

    def commit(message: str, texts: dict[Page, str]) -> None:
        for page, text in texts.items():
            path = folder / file_of(page)
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"# {page.title}\n\n{text}\n".replace(". ", ".\n"))
        git(folder, "add", ".")
        git(folder, "commit", "--message", message, date=next(dates).isoformat())

    folder.mkdir()
    git(folder, "init", "--initial-branch", "main")
    (folder / "README.md").write_text("# Handbook\n\nThe folders hold notes on country trades.\n")
    for start in range(0, len(PAGES), 4):
        batch = PAGES[start : start + 4]
        commit(f"Add {batch[0].title} and three more", {page: page.first_text for page in batch})
    git(folder, "tag", "--annotate", "--message", "The first edition", "v1.0")
    git(folder, "switch", "--create", "draft")
    commit("Try a shorter form", {page: page.paragraphs[0] for page in PAGES[:2]})
    git(folder, "switch", "main")
    revised = [page for page in PAGES if page.is_revised]
    for start in range(0, len(revised), 4):
        batch = revised[start : start + 4]
        commit(f"Extend {batch[0].title} and three more", {page: page.text for page in batch})
