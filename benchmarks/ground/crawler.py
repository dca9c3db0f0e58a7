"""The real `webcrawl` command, and what its export holds."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.ground.application import PASSWORD, Application, WithAccounts
from benchmarks.ground.processes import FRONT, ORIGIN, run
from benchmarks.ground.site import Site

_WEBCRAWL = Path(sys.executable).with_name("webcrawl")
_BUDGET = ("--max-pages", "3000", "--max-time", "10m")
OWN = ("--own", FRONT[0])

_CRAWL_FILE = """\
[[site]]
seeds = ["{origin}{app.seed}"]
own = true

[site.login]
url = "{origin}{app.login}"
user = "{app.user}"
password = "${{GROUND_PASSWORD}}"
"""


@dataclass(frozen=True)
class Ending:
    status: int
    output: str

    @property
    def is_finished(self) -> bool:
        return self.status == 0 and "The crawl is finished" in self.output

    @property
    def warnings(self) -> list[str]:
        return re.findall(r"(?m)^Warning, .*", self.output)


def crawl(site: Site[Application], *arguments: str) -> Ending:
    """Start or resume the site's job, and add what the command prints to `crawl.txt`."""
    command = [str(_WEBCRAWL), "crawl", "--job", str(site.output / "job"), "--delay", "0"]
    command += [*_BUDGET, *site.app.arguments, *arguments]
    done = subprocess.run(
        command,
        env={**os.environ, "GROUND_PASSWORD": PASSWORD},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    with (site.output / "crawl.txt").open("a") as log:
        print("$", *command, f"\n{done.stdout}\nexit status {done.returncode}\n", file=log)
    return Ending(done.returncode, done.stdout)


def form_login(site: Site[WithAccounts]) -> Sequence[str]:
    """Write a crawl file with the seed, `own` and the admin's login, and return its arguments."""
    path = site.output / "crawl.toml"
    path.write_text(_CRAWL_FILE.format(origin=ORIGIN, app=site.app))
    return "--config", str(path)


def export(site: Site[Application]) -> dict[str, str]:
    """Return the text of each exported page, by its URL without the origin."""
    if not (site.output / "job").exists():
        return {}
    lines = run(_WEBCRAWL, "export", site.output / "job")
    (site.output / "export.jsonl").write_text(lines)
    rows = (json.loads(line) for line in lines.split("\n") if line)
    stored = (row for row in rows if row["outcome"] == "stored")
    return {row["url"].removeprefix(ORIGIN): row["text"] or "" for row in stored}
